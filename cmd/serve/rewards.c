#include "cmd/serve/rewards.h"

#include "base/embed.h"
#include "base/unicode.h"
#include "cmd/serve/fields.h"
#include "cmd/serve/shelf.h"
#include "cmd/serve/stdio_server.h"
#include "search/llm/reply.h"
#include "search/reward.h"

extern const EmbeddedFile serve_schemas[];

typedef struct {
  Invocation *invocation;
  StdioServer *stdio;
  const cJSON *schema;
  Shelf *shelf;
  struct Request *open;
} Server;

typedef struct Request {
  Waiter waiter;
  Arena arena;
  Server *server;
  cJSON *answer;
  Job job;
  struct Request *next;
} Request;

static Request *open_request(Server *server, const Line *line) {
  Arena arena = {0};
  Request *request = NEW(&arena, Request, 1);
  cJSON *answer = json_new_object(&arena);
  cJSON_AddRawToObject(answer, "id", fields_echo(&arena, line, json_get(line->json, "id")));
  cJSON_AddNumberToObject(answer, "line", (double)line->number);
  *request = (Request){.arena = arena, server, answer, .next = server->open};
  return server->open = request;
}

static void close_request(Request *request) {
  Request **link = &request->server->open;
  while (*link != request) link = &(*link)->next;
  *link = request->next;
  arena_free(&request->arena);
}

static void send_answer(Request *request) {
  stdio_server_send(request->server->stdio, request->answer);
  close_request(request);
}

static void send_failure(Request *request, const Error *error) {
  cJSON_AddNullToObject(request->answer, "reward");
  cJSON_AddStringToObject(request->answer, "error", error->message);
  cJSON_AddBoolToObject(request->answer, "retry", error->kind != ERROR_INPUT);
  send_answer(request);
}

static void send_verdict(Request *request, const Evaluation *evaluation) {
  Setup setup = stdio_server_setup(request->server->stdio, request->job.problem);
  cJSON_AddNumberToObject(request->answer, "reward", reward_of(evaluation));
  cJSON_AddStringToObject(
      request->answer, "feedback",
      feedback_verdict(&request->arena, &setup, evaluation, request->job.kernel.text, NULL));
  evaluation_to_json(request->answer, evaluation);
  send_answer(request);
}

static void on_result(Waiter *waiter, const JobResult *result) {
  if (result->failed)
    send_failure((Request *)waiter, &result->error);
  else
    send_verdict((Request *)waiter, &result->evaluation);
}

static void submit(Request *request) {
  StdioServer *stdio = request->server->stdio;
  Services *services = stdio_server_services(stdio);
  request->waiter.on_result = on_result;
  request->job.seed = stdio_server_next_seed(stdio);
  services->ops->judge(services, &request->job, false, &request->waiter);
}

// A reply with no kernel in it is the model's failure, as it is in a search.
static void take_reply(Request *request, Arena *scratch, const cJSON *json) {
  const char *parent = json_string(json, "parent", NULL);
  if (parent) parent = unicode_normalize(scratch, parent);
  ReplyKernel kernel = reply_kernel(scratch, json_string(json, "reply", ""), false, parent);
  if (kernel.source) {
    request->job.kernel = (Source){UNNAMED_KERNEL, text_copy(&request->arena, kernel.source)};
    submit(request);
    return;
  }
  Evaluation evaluation =
      evaluation_begin(UNNAMED_KERNEL, &stdio_server_services(request->server->stdio)->device);
  evaluation.verdict = VERDICT_MALFORMED;
  evaluation.message = kernel.failure;
  send_verdict(request, &evaluation);
}

static void send_prompt(Request *request) {
  Setup setup = stdio_server_setup(request->server->stdio, request->job.problem);
  feedback_add_prompt(request->answer, feedback_request(&request->arena, &setup));
  send_answer(request);
}

// The problem of the command line stands in for one that is not named. Each is read once, so that
// its rewards do not shift in the middle of training.
static const Problem *problem_of(Server *server, const cJSON *json, Error *err) {
  Texts operands = server->invocation->args.operands;
  const char *name = json_string(json, "problem", operands.count ? operands.items[0] : NULL);
  if (name) return shelf_first(server->shelf, name, err);
  error_set(err, ERROR_INPUT, "`problem` is missing");
  return NULL;
}

static bool begin(Request *request, Arena *scratch, const cJSON *json, Error *err) {
  static const char *const kinds[] = {"source", "path", "reply", "prompt", NULL};
  Server *server = request->server;
  if (!fields_check(scratch, json, server->schema, err)) return false;
  const char *kind = fields_choose(scratch, json, kinds, err);
  if (!kind || !(request->job.problem = problem_of(server, json, err))) return false;
  cJSON_AddStringToObject(request->answer, "problem", request->job.problem->name);
  if (text_equal(kind, "prompt"))
    send_prompt(request);
  else if (text_equal(kind, "reply"))
    take_reply(request, scratch, json);
  else if (fields_kernel(&request->job.kernel, &request->arena, json, err))
    submit(request);
  else
    return false;
  return true;
}

static void take_line(void *server, Arena *scratch, const Line *line) {
  Request *request = open_request(server, line);
  Error error = line->error;
  if (!line->json || !begin(request, scratch, line->json, &error)) send_failure(request, &error);
}

bool rewards_serve(Invocation *invocation, Error *err) {
  Texts operands = invocation->args.operands;
  Source schema = {"request.json", embedded_text(serve_schemas, "request.json")};
  Server server = {invocation, .shelf = shelf_open(invocation),
                   .schema = json_parse(invocation->arena, schema, err)};
  if (!server.schema || (operands.count && !shelf_first(server.shelf, operands.items[0], err)))
    return false;
  server.stdio = stdio_server_open(invocation, err);
  bool ok = server.stdio && stdio_server_serve(server.stdio, take_line, &server, err);
  while (server.open) close_request(server.open);
  return ok;
}
