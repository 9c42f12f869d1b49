#include "cmd/serve/stdio_server.h"

#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/rng.h"
#include "cmd/cli/device_options.h"

struct StdioServer {
  Services services;
  Pool *pool;
  const Templates *templates;

  const uint64_t *given_seed;
  uint64_t seed, seeds_taken;

  LineReader reader;
  LineWriter writer;
  LineHandler *on_line;
  void *context;
};

static void judge(Services *services, const Job *job, bool new_process, Waiter *waiter) {
  pool_submit(((StdioServer *)services)->pool, job, new_process, waiter);
}

static void cancel(Services *services, Waiter *waiter) {
  pool_cancel(((StdioServer *)services)->pool, waiter);
}

static void hand_out_results(StdioServer *stdio) {
  SCOPED Arena arena = {0};
  for (JobResult result; pool_collect(&result, &arena, stdio->pool); arena_free(&arena))
    ((Waiter *)result.tag)->on_result(result.tag, &result);
}

static bool has_room(const StdioServer *stdio) {
  return stdio->pool->pending < STDIO_SERVER_MAX_JOBS &&
         stdio->writer.pending.size < STDIO_SERVER_MAX_UNREAD;
}

static void take_lines(StdioServer *stdio) {
  SCOPED Arena arena = {0};
  for (JsonLine line; has_room(stdio) && lines_next(&line, &arena, &stdio->reader);
       arena_free(&arena))
    stdio->on_line(stdio->context, &arena, &line);
}

// One turn of the loop. Ctrl-C is looked for before the results, since it may have reached the
// runners too.
static bool take_turn(Services *services, double deadline, Error *err) {
  enum { STOP, IN, OUT, STREAMS };
  StdioServer *stdio = (StdioServer *)services;
  struct pollfd fds[STREAMS + POOL_MAX_RUNNERS] = {
      [STOP] = {.fd = interrupt_fd(), .events = POLLIN},
      [IN] = {.fd = has_room(stdio) && !stdio->reader.ended ? stdio->reader.fd : -1,
              .events = POLLIN},
      [OUT] = {.fd = stdio->writer.fd, .events = stdio->writer.pending.size ? POLLOUT : 0}};
  size_t count = STREAMS + pool_watch(fds + STREAMS, &deadline, stdio->pool);
  poll(fds, count, clock_ms_until(deadline));
  if (!interrupt_check(err)) return false;
  if (fds[OUT].revents & (POLLERR | POLLHUP)) return FAIL(err, ERROR_INTERRUPTED, "%s", "");
  if (fds[IN].revents && !lines_read(&stdio->reader, err)) return false;
  hand_out_results(stdio);
  if (!lines_write(&stdio->writer, err)) return false;
  take_lines(stdio);
  return true;
}

static void close_stdio(void *object) {
  StdioServer *stdio = object;

  lines_close_reader(&stdio->reader);
  lines_close_writer(&stdio->writer);
}

StdioServer *stdio_server_new(Arena *arena, StdioConfig config) {
  static const ServiceOps ops = {.judge = judge, .cancel = cancel, .wait = take_turn};
  StdioServer *stdio = NEW(arena, StdioServer, 1);
  stdio->services = (Services){&ops, config.pool->device, config.pool->capacity};
  stdio->pool = config.pool;
  stdio->templates = config.templates;
  stdio->given_seed = config.seed;
  stdio->reader.fd = config.in;
  stdio->writer.fd = config.out;
  arena_defer(arena, close_stdio, stdio);
  return stdio;
}

StdioServer *stdio_server_open(Invocation *invocation, Error *err) {
  Pool *pool = invocation_open_pool(invocation, err);
  const Templates *templates = pool ? templates_load(invocation->arena, NULL, err) : NULL;
  if (!templates) return NULL;
  const uint64_t *seed = args_given(&invocation->args, "seed") ? &invocation->args.seed : NULL;
  return stdio_server_new(invocation->arena,
                          (StdioConfig){pool, templates, seed, STDIN_FILENO, STDOUT_FILENO});
}

Services *stdio_server_services(StdioServer *stdio) {
  return &stdio->services;
}

// A runner keeps the reference's outputs while the seed stays, which makes it quick. But a model
// that is trained on one seed for long can learn its shapes.
uint64_t stdio_server_next_seed(StdioServer *stdio) {
  if (stdio->given_seed) return *stdio->given_seed;
  if (stdio->seeds_taken++ % STDIO_SERVER_REQUESTS_PER_SEED == 0) stdio->seed = rng_entropy();
  return stdio->seed;
}

const Templates *stdio_server_templates(const StdioServer *stdio) {
  return stdio->templates;
}

FeedbackContext stdio_server_setup(const StdioServer *stdio, const Problem *problem) {
  return (FeedbackContext){stdio->templates, problem, &stdio->services.device};
}

void stdio_server_send(StdioServer *stdio, const cJSON *answer) {
  lines_put(&stdio->writer, answer);
}

bool stdio_server_serve(StdioServer *stdio, LineHandler *on_line, void *context, Error *err) {
  stdio->on_line = on_line;
  stdio->context = context;
  while (!stdio->reader.ended || stdio->pool->pending || stdio->writer.pending.size)
    if (!take_turn(&stdio->services, INFINITY, err)) return false;
  return true;
}
