// kernelite eval: judges kernel files.
#include <inttypes.h>

#include "base/file.h"
#include "base/ledger.h"
#include "cmd/cli/device_options.h"
#include "cmd/cli/import_options.h"
#include "cmd/serve/rewards.h"
#include "cmd/terminal/print.h"
#include "eval/plan/kernel.h"

typedef struct {
  const char *dump;
  bool serve;
  Texts allowed_paths;
} EvalArgs;

typedef struct {
  Source source;
  const char *title; // the file's name, and with several devices this one's
  Pool *pool;
  bool judged;
  Evaluation evaluation;
  const char *dumped; // the folder of its tensors, or NULL
} Submission;

typedef VEC(Submission) Submissions;

static bool read_kernels(Submissions *out, Invocation *invocation, Error *err) {
  for (size_t i = 1; i < invocation->args.operands.count; i++) {
    const char *path = invocation->args.operands.items[i];
    const char *text = file_read_text(invocation->arena, path, KERNEL_MAX_BYTES, err);
    if (!text) return false;
    PUSH(invocation->arena, *out, (Submission){.source = {path, text}});
  }
  return true;
}

// Each kernel on each device.
static Submissions spread(Arena *arena, Submissions kernels, Pools pools) {
  Submissions all = {0};
  for (size_t i = 0; i < kernels.count * pools.count; i++) {
    Source source = kernels.items[i / pools.count].source;
    Pool *pool = pools.items[i % pools.count];
    const char *title = pools.count == 1
                            ? source.name
                            : text_format(arena, "%s on %s", source.name, pool->device.id);
    PUSH(arena, all, (Submission){.source = source, .title = title, .pool = pool});
  }
  return all;
}

// With several kernels each gets a folder of its own, numbered because their names may be the same.
static const char *dump_folder(Invocation *invocation, Submissions all,
                               const Submission *submission) {
  const EvalArgs *own = invocation->own;
  if (all.count == 1) return own->dump;
  const char *name = text_format(invocation->arena, "%td-%s", submission - all.items + 1,
                                 path_name(submission->source.name));
  return path_join(invocation->arena, own->dump, name);
}

// The names come from a sandbox, and must not lead out of the folder.
static bool may_replace_all(const char *folder, Attachments files) {
  EACH (file, files)
    if (!ledger_may_replace(folder, path_name(file->name), file->bytes)) return false;
  return true;
}

// Returns the folder that got them: a new one inside `wanted`, if that has other files by their
// names, as a problem's own folder may.
static const char *save_tensors(Arena *arena, const char *wanted, Attachments files, Error *err) {
  const char *folder = wanted;
  for (int number = 1; !may_replace_all(folder, files); number++)
    folder = text_format(arena, "%s-%d", path_join(arena, wanted, "dump"), number);
  EACH (file, files)
    if (!ledger_write(folder, path_name(file->name), file->bytes, err)) return NULL;
  return folder;
}

static bool collect_one(Invocation *invocation, Pools pools, Submissions all, Error *err) {
  const EvalArgs *own = invocation->own;
  JobResult result;
  if (!pools_wait(&result, invocation->arena, pools, err)) return false;
  if (result.failed) return FAIL(err, result.error.kind, "%s", result.error.message);
  Submission *submission = result.tag;
  submission->judged = true;
  submission->evaluation = result.evaluation;
  if (!own->dump || result.dump.count == 0) return true;
  submission->dumped =
      save_tensors(invocation->arena, dump_folder(invocation, all, submission), result.dump, err);
  return submission->dumped != NULL;
}

static bool print_result(Invocation *invocation, const Submission *submission, bool first,
                         Error *err) {
  if (invocation->args.json) {
    cJSON *object = json_new_object(&invocation->out.arena);
    evaluation_to_json(object, &submission->evaluation);
    if (submission->dumped) cJSON_AddStringToObject(object, "dump", submission->dumped);
    return invocation_print_json(invocation, object, err);
  }
  if (!first) console_print(&invocation->out, PLAIN, "\n");
  print_evaluation(&invocation->out, submission->title, &submission->evaluation);
  if (submission->dumped)
    console_print(&invocation->out, PLAIN, "  The tensors of that test case are in %s\n",
                  submission->dumped);
  return console_flush(&invocation->out, err);
}

static void show_progress(void *log, const void *submission, const char *step, double done) {
  print_judging(log, ((const Submission *)submission)->title, step, done);
}

// Each result is printed as soon as all before it are.
static bool print_in_order(Invocation *invocation, Pools pools, Submissions all, Error *err) {
  for (size_t i = 0; i < all.count; i++) {
    const Submission *next = &all.items[i];
    print_judging(&invocation->log, next->title, NULL, 0);
    while (!next->judged)
      if (!collect_one(invocation, pools, all, err)) return false;
    console_flush_quietly(&invocation->log);
    if (!print_result(invocation, next, i == 0, err)) return false;
    invocation->rejected |= next->evaluation.verdict != VERDICT_OK;
  }
  return true;
}

static bool depends_on_seed(Submissions all) {
  for (size_t i = 0; i < all.count; i++) {
    Verdict verdict = all.items[i].evaluation.verdict;
    if (verdict != VERDICT_OK && verdict != VERDICT_UNVERIFIED && verdict != VERDICT_MALFORMED &&
        verdict != VERDICT_COMPILE_ERROR)
      return true;
  }
  return false;
}

static bool run(Invocation *invocation, Error *err) {
  const EvalArgs *own = invocation->own;
  if (own->serve && (invocation->args.operands.count > 1 || own->dump))
    return FAIL(err, ERROR_INPUT, "--serve reads its kernels from stdin, and takes no --dump");
  if (own->serve) return rewards_serve(invocation, own->allowed_paths, err);
  Job job = {.kind = JOB_JUDGE,
             .problem = invocation_load_problem(invocation, err),
             .seed = invocation_seed(invocation),
             .dump = own->dump != NULL};
  Submissions kernels = {0};
  Pools pools;
  if (!job.problem || !read_kernels(&kernels, invocation, err) ||
      !invocation_open_pools(&pools, invocation, err))
    return false;
  Submissions all = spread(invocation->arena, kernels, pools);
  for (size_t i = 0; i < all.count; i++) {
    job.kernel = all.items[i].source;
    all.items[i].pool->on_progress = show_progress;
    all.items[i].pool->context = &invocation->log;
    pool_submit(all.items[i].pool, &job, false, &all.items[i]);
  }
  if (!print_in_order(invocation, pools, all, err)) return false;
  if (!args_given(&invocation->args, "seed") && depends_on_seed(all))
    console_print(&invocation->log, DIM,
                  "--seed %" PRIu64 " draws the same shapes and inputs again.\n", job.seed);
  return true;
}

static const Option options[] = {
    {"json", NULL, OPTION_FLAG, INTO(json), .help = "Print one line of JSON for each kernel."},
    {"seed", "S", OPTION_SEED, INTO(seed),
     .help = "Picks the shapes and the inputs; random by default."},
    {"dump", "DIR", OPTION_TEXT, OWN(EvalArgs, dump),
     .help = "Save the tensors of the test case that failed, as .npy files."},
    {"serve", NULL, OPTION_FLAG, OWN(EvalArgs, serve),
     .help = "Stay, and answer each line of JSON on stdin with a verdict and a reward. A request "
             "has an id, a problem (by default PROBLEM) and a source, a path or a model's reply."},
    {"allow-path", "DIR", OPTION_TEXTS, OWN(EvalArgs, allowed_paths),
     .help = "With --serve, requests may also name files in this folder, beside the working folder "
             "and the problem's. It may be given many times."},
    {0},
};

const Command eval_command = {
    .name = "eval",
    .operands = {"PROBLEM", "KERNEL.cu..."},
    .instead = "serve",
    .summary = "Check and time kernels",
    .description = "Compiles each kernel with its default tunables, checks it against the "
                   "problem's reference on many shapes and inputs, and times it against the "
                   "baseline. PROBLEM is a bundled name, a folder or a PyTorch module's .py file. "
                   "The exit status is 1 if any kernel is rejected. With a list, as in --device "
                   "sim:a100,sim:h100, each kernel "
                   "is judged on each.",
    .groups = {{"Options", options}, {"Problem", import_options}, {"Device", device_options}},
    .examples = {{"eval softmax mine.cu", "Say whether the kernel is right, and how fast."},
                 {"eval ./my-problem a.cu b.cu --json", "Judge two kernels, for a script."},
                 {"eval softmax mine.cu --dump tensors", "Keep the evidence if it is wrong."},
                 {"eval --serve", "Be the reward function of a training loop."}},
    .own_size = sizeof(EvalArgs),
    .run = run,
};
