// kernelite mcp: the judge, for coding agents.
#include "cmd/mcp.h"

#include "cmd/cli/device_options.h"
#include "cmd/cli/import_options.h"
#include "cmd/problems.h"
#include "cmd/profile.h"
#include "cmd/report/recap.h"
#include "cmd/serve/fields.h"
#include "cmd/serve/problem_loader.h"
#include "cmd/show.h"
#include "cmd/tune.h"

enum { TRIALS_SHOWN = 8 };

// An agent may be writing the problem too.
static const Problem *load_problem(const ToolCall *call, const cJSON *arguments, Error *err) {
  return problem_loader_latest(call->context, call->arena, json_string(arguments, "problem", ""),
                               err);
}

static void add_table(cJSON *object, const char *key, Table table) {
  cJSON_AddItemReferenceToObject(object, key, table_to_json(&table));
}

static bool list_problems(ToolCall *call, const cJSON *arguments, Error *err) {
  const char *set = json_string(arguments, "set", "");
  SetMembers members;
  Table table;
  if (!problem_loader_gather(&members, call->context, call->arena, *set ? set : SET_OF_ALL, err) ||
      !problems_tabulate(&table, call->arena, members, false, err))
    return false;
  cJSON *object = json_new_object(call->arena);
  add_table(object, "problems", table);
  cJSON *row = json_get(object, "problems")->child;
  for (size_t i = 0; row; i++, row = row->next)
    cJSON_AddStringToObject(row, "problem", members.items[i].problem->folder);
  tool_answer(call, object);
  return true;
}

static bool read_problem(ToolCall *call, const cJSON *arguments, Error *err) {
  FeedbackContext setup = stdio_server_setup(call->stdio, load_problem(call, arguments, err));
  if (setup.problem) tool_answer_text(call, feedback_render(call->arena, &setup, "mcp/problem.md"));
  return setup.problem != NULL;
}

// A call that has a kernel judged.
typedef struct {
  Waiter waiter;
  ToolCall *call;
  Job job;
} KernelCall;

static KernelCall *begin_kernel_call(ToolCall *call, const cJSON *arguments, Error *err) {
  KernelCall *pending = NEW(call->arena, KernelCall, 1);
  pending->call = call;
  pending->job = (Job){JOB_JUDGE, load_problem(call, arguments, err),
                       .seed = stdio_server_next_seed(call->stdio)};
  bool ok = pending->job.problem &&
            fields_kernel(&pending->job.kernel, call->arena, arguments,
                          problem_loader_scope(call->context), pending->job.problem, err);
  return ok ? pending : NULL;
}

// An agent pays for every word that it reads, and the feedback says what the counters mean.
static void drop_details(cJSON *evaluation) {
  static const char *const details[] = {"hot_lines", "resources", "cell", "fingerprint"};
  for (size_t i = 0; i < COUNT(details); i++)
    cJSON_DeleteItemFromObjectCaseSensitive(evaluation, details[i]);
  cJSON *workload, *workloads = cJSON_GetObjectItemCaseSensitive(evaluation, "workloads");
  cJSON_ArrayForEach (workload, workloads) {
    cJSON_DeleteItemFromObjectCaseSensitive(workload, "counters");
  }
}

static void answer_with_feedback(const KernelCall *pending, cJSON *object,
                                 const Evaluation *evaluation, const char *source) {
  ToolCall *call = pending->call;
  FeedbackContext setup = stdio_server_setup(call->stdio, pending->job.problem);
  cJSON_DeleteItemFromObjectCaseSensitive(object, "message"); // the feedback quotes it
  cJSON_AddStringToObject(object, "feedback",
                          feedback_verdict(call->arena, &setup, evaluation, source, NULL));
  tool_answer(call, object);
}

static bool describe(cJSON *object, const KernelCall *pending, const Evaluation *evaluation,
                     Error *err) {
  const Chip *chip = &stdio_server_services(pending->call->stdio)->device.chip;
  if (pending->job.profile)
    return profile_to_json(object, pending->job.problem, evaluation, chip, err);
  evaluation_to_json(object, evaluation);
  drop_details(object);
  return true;
}

static void on_judged(Waiter *waiter, const JobResult *result) {
  const KernelCall *pending = (KernelCall *)waiter;
  cJSON *object = json_new_object(pending->call->arena);
  Error error = result->error;
  if (!result->failed && describe(object, pending, &result->evaluation, &error))
    answer_with_feedback(pending, object, &result->evaluation, pending->job.kernel.text);
  else
    tool_fail(pending->call, &error);
}

static void cancel_job(void *object) {
  KernelCall *pending = object;
  Services *services = stdio_server_services(pending->call->stdio);
  services->ops->cancel(services, &pending->waiter);
}

static bool submit(ToolCall *call, const cJSON *arguments, bool profile, Error *err) {
  KernelCall *pending = begin_kernel_call(call, arguments, err);
  if (!pending) return false;
  pending->waiter.on_result = on_judged;
  pending->job.profile = profile;
  Services *services = stdio_server_services(call->stdio);
  services->ops->judge(services, &pending->job, false, &pending->waiter);
  arena_defer(call->arena, cancel_job, pending);
  return true;
}

static bool judge_kernel(ToolCall *call, const cJSON *arguments, Error *err) {
  return submit(call, arguments, false, err);
}

static bool profile_kernel(ToolCall *call, const cJSON *arguments, Error *err) {
  return submit(call, arguments, true, err);
}

static void on_trial(void *call, int done, int trials) {
  tool_progress(call, done, trials);
}

static void on_tuned(void *context, TuneResult *result, const Error *error) {
  const KernelCall *pending = context;
  if (!result) {
    tool_fail(pending->call, error);
    return;
  }
  cJSON *object = json_new_object(pending->call->arena);
  tune_to_json(object, pending->call->arena, result, TRIALS_SHOWN);
  drop_details(object);
  drop_details(cJSON_GetObjectItemCaseSensitive(object, "original"));
  // A file that does not even compile may be no kernel at all.
  if (!*result->best.fingerprint) cJSON_DeleteItemFromObjectCaseSensitive(object, "source");
  answer_with_feedback(pending, object, &result->best, result->source);
}

static void cancel_tuning(void *session) {
  tune_session_cancel(session);
}

static bool begin_tuning(ToolCall *call, const cJSON *arguments, Error *err) {
  KernelCall *pending = begin_kernel_call(call, arguments, err);
  if (!pending) return false;
  const Job *job = &pending->job;
  TuneConfig config = {(int)json_integer(arguments, "trials", DEFAULT_TRIALS), job->seed, on_trial,
                       call};
  arena_defer(call->arena, cancel_tuning,
              tune_session_begin(call->arena, &config, job->problem, job->kernel,
                                 stdio_server_services(call->stdio), on_tuned, pending));
  return true;
}

// A run's shapes and inputs follow from its seed, and the run may still be judging.
static bool describe_run(cJSON *object, Arena *arena, const History *history, Error *err) {
  if (!recap_run_json(object, arena, history, err)) return false;
  cJSON_DeleteItemFromObjectCaseSensitive(object, "seed");
  drop_details(cJSON_GetObjectItemCaseSensitive(object, "best"));
  drop_details(cJSON_GetObjectItemCaseSensitive(object, "unverified"));
  add_table(object, "elites", show_elites(arena, history));
  add_table(object, "latest", show_latest(arena, history));
  return true;
}

static bool describe_candidate(cJSON *object, Arena *arena, const History *history, const cJSON *id,
                               Error *err) {
  const Candidate *candidate = show_find_candidate(
      history, cJSON_IsString(id) ? id->valuestring : json_print(arena, id), err);
  const char *source = candidate ? history_source(arena, history, candidate, err) : NULL;
  if (!source || !recap_candidate_json(object, arena, history, candidate, err)) return false;
  drop_details(object);
  cJSON_AddStringToObject(object, "source", source);
  return true;
}

static bool read_run(ToolCall *call, const cJSON *arguments, Error *err) {
  const char *folder = json_string(arguments, "run", "");
  if (!path_scope_check(problem_loader_scope(call->context), NULL, folder, err)) return false;
  const History *history = show_open_run(call->arena, folder, err);
  const cJSON *id = fields_get(arguments, "candidate");
  cJSON *object = json_new_object(call->arena);
  bool ok = history && (id ? describe_candidate(object, call->arena, history, id, err)
                           : describe_run(object, call->arena, history, err));
  if (ok) tool_answer(call, object);
  return ok;
}

const Tool mcp_tools[] = {
    {"list_problems", list_problems},
    {"read_problem", read_problem},
    {"judge_kernel", judge_kernel},
    {"profile_kernel", profile_kernel},
    {"tune_kernel", begin_tuning},
    {"read_run", read_run},
    {0},
};

typedef struct {
  Texts allowed_paths;
} McpArgs;

static bool run(Invocation *invocation, Error *err) {
  const McpArgs *own = invocation->own;
  ProblemLoader *loader = problem_loader_open(invocation, own->allowed_paths, err);
  StdioServer *stdio = loader ? stdio_server_open(invocation, err) : NULL;
  return stdio && mcp_serve(invocation->arena, stdio, mcp_tools, loader, err);
}

static const Option options[] = {
    {"seed", "S", OPTION_SEED, INTO(seed),
     .help = "Picks the shapes and the inputs. By default they are secret, as they should be from "
             "an agent."},
    {"allow-path", "DIR", OPTION_TEXTS, OWN(McpArgs, allowed_paths),
     .help = "The agent may also name kernels, modules and runs in this folder, beside the working "
             "folder and the problem's. It may be given many times."},
    {0},
};

const Command mcp_command = {
    .name = "mcp",
    .summary = "Serve the judge to a coding agent",
    .description = "A Model Context Protocol server on stdin and stdout. Its tools list problems, "
                   "read one, judge, profile and tune a kernel, and read a run. It asks no model "
                   "and writes no files. An agent's settings give it as the command to start.",
    .groups = {{"Options", options}, {"Problem", import_options}, {"Device", device_options}},
    .examples = {{"mcp", "Judge on a GPU if there is one."},
                 {"mcp --device sim:a100", "Judge on a simulated A100."}},
    .own_size = sizeof(McpArgs),
    .run = run,
};
