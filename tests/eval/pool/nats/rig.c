#include "tests/eval/pool/nats/rig.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum { PATIENCE_SECONDS = 120 };

static void note(void *notices, const char *text) {
  buffer_printf(notices, "%s\n", text);
}

Rig *rig_start(const char *broker_config) {
  static const char *const variables[] = {"NATS_USER", "NATS_PASSWORD", "NATS_TOKEN", "NATS_CREDS",
                                          "NATS_NKEY", "NATS_CA",       "NATS_CERT",  "NATS_KEY"};
  for (size_t i = 0; i < COUNT(variables); i++) unsetenv(variables[i]);
  alarm(PATIENCE_SECONDS);
  Rig *rig = NEW(test_arena, Rig, 1);
  assert_ok(broker_start(&rig->broker, test_arena, broker_config, &test_error));
  rig->notices.arena = test_arena;
  rig->queue = (QueueConfig){rig->broker.url, .notice = note, .context = &rig->notices};
  return rig;
}

Daemon *rig_hire(Rig *rig, Waiting waiting) {
  if (!waiting.name) waiting.name = "w";
  if (!waiting.chip) waiting.chip = "NVIDIA H100 PCIe";
  if (!waiting.slots) waiting.slots = 1;
  if (waiting.beat == 0) waiting.beat = CALM_BEAT;
  Daemon *worker = waiting_worker_start(test_arena, rig->queue.url, waiting, &test_error);
  assert_ok(worker && daemon_await(worker, WORKER_READY, 1, &test_error));
  return worker;
}

static void close_pool(void *pool) {
  pool_close(pool);
}

Pool *rig_try_client(Rig *rig, PoolConfig config) {
  Pool *pool = queue_open(&rig->queue, &config, &test_error);
  arena_defer(test_arena, close_pool, pool);
  return pool;
}

Pool *rig_client(Rig *rig) {
  Pool *pool = rig_try_client(rig, (PoolConfig){0});
  assert_ok(pool);
  return pool;
}

const Problem *small_problem(void) {
  const Problem *problem = problem_load(test_arena, "tests/cmd/problems/affine", &test_error);
  assert_ok(problem);
  return problem;
}

const Problem *problem_with(const char *name, const char *text) {
  cJSON *json = json_new_object(test_arena);
  problem_to_json(json, small_problem());
  cJSON_AddStringToObject(cJSON_GetObjectItem(json, "files"), name, text);
  const Problem *problem = problem_from_json(test_arena, json, &test_error);
  assert_ok(problem);
  return problem;
}

void submit(Pool *pool, const char *source, void *tag) {
  pool_submit(pool, &(Job){JOB_JUDGE, small_problem(), .kernel = {"k.cu", source}}, false, tag);
}

JobResult next_result(Pool *pool) {
  JobResult result;
  assert_ok(pool_wait(&result, test_arena, pool, &test_error));
  return result;
}

JobResult next_success(Pool *pool) {
  JobResult result = next_result(pool);
  if (result.failed) FAIL_TEST("a job failed: %s", result.error.message);
  return result;
}

static void attend(Pool *pool) {
  JobResult result;
  if (pool_collect(&result, test_arena, pool)) FAIL_TEST("a job ended: %s", result.error.message);
  struct pollfd fds[POOL_MAX_RUNNERS];
  double deadline = clock_now() + 0.02;
  size_t count = pool_watch(fds, &deadline, pool);
  poll(fds, count, clock_ms_until(deadline));
}

void attend_until(Pool *pool, const Daemon *worker, const char *words, int count) {
  while (daemon_count(worker, words) < count) attend(pool);
}

void attend_until_told(Pool *pool, Rig *rig, const char *words) {
  while (!strstr(buffer_text(&rig->notices), words)) attend(pool);
}

const char *gated_source(void) {
  return text_format(test_arena, "GATE=%s/open", test_folder());
}

void open_gate(const char *source) {
  assert_ok(file_write(source + strlen("GATE="), str_of(""), &test_error));
}
