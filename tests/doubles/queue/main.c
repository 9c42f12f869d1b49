// waiting-worker URL NAME CHIP SLOTS BEAT PYTHON: the real worker, on a device that only waits.
//
// Every kernel is `ok`, with a message that says how the pool was opened. Words in its source ask
// for more:
//
//   WAIT=S     it takes S seconds
//   GATE=PATH  it does not end until that file exists
//   DUMP=N     it leaves a dump of N bytes
//   POISON     at its end it kills the worker
//   BREAK      at its end the device fails, and never opens again
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "eval/pool/nats/worker.h"
#include "eval/pool/pool.h"

enum { URL = 1, NAME, CHIP, SLOTS, BEAT, PYTHON, ARGUMENTS };

#define GATE_SECONDS 0.02

typedef struct {
  Arena arena;
  const char *source, *gate; // the first is NULL in a free slot
  size_t workloads;
  double end;
  void *tag;
} RunnerSlot;

typedef struct {
  Pool base;
  const char *setup;
  int timer; // poll's own counts whole milliseconds, which would pass for the queue's cost
  RunnerSlot slots[POOL_MAX_RUNNERS];
} WaitingPool;

static char **arguments;
static bool broken;

static const char *value_of(Arena *arena, const char *source, const char *key) {
  const char *at = strstr(source, key);
  if (!at) return NULL;
  at += strlen(key);
  return str_copy(arena, (Str){at, strcspn(at, " \n")});
}

static void submit(Pool *pool, const Job *job, bool new_process UNUSED, void *tag) {
  RunnerSlot *slot = ((WaitingPool *)pool)->slots;
  while (slot->source) slot++;
  const char *seconds = value_of(&slot->arena, job->kernel.text, "WAIT=");
  slot->end = clock_now() + (seconds ? strtod(seconds, NULL) : 0);
  slot->source = text_copy(&slot->arena, job->kernel.text);
  slot->gate = value_of(&slot->arena, job->kernel.text, "GATE=");
  slot->workloads = job->kind == JOB_COMPILE ? 0 : job->problem->workloads.count;
  slot->tag = tag;
}

static size_t watch(struct pollfd *out, double *deadline UNUSED, const Pool *base) {
  const WaitingPool *pool = (const WaitingPool *)base;
  double left = 3600;
  for (const RunnerSlot *slot = pool->slots; slot < pool->slots + base->capacity; slot++)
    if (slot->source) left = fmin(left, fmax(slot->end - clock_now(), 1e-9));
  struct itimerspec timer = {.it_value = {(time_t)left, (long)ceil(fmod(left, 1) * 999999999)}};
  timerfd_settime(pool->timer, 0, &timer, NULL);
  *out = (struct pollfd){.fd = pool->timer, .events = POLLIN};
  return 1;
}

static Evaluation evaluate(Arena *arena, const WaitingPool *pool, const RunnerSlot *slot) {
  Evaluation evaluation = evaluation_begin("", &pool->base.device);
  evaluation.message = text_format(arena, "%zu bytes%s", strlen(slot->source), pool->setup);
  evaluation.fingerprint = text_format(arena, "%zx", (size_t)hash_u64(str_of(slot->source)));
  for (size_t i = 0; i < slot->workloads; i++)
    PUSH(arena, evaluation.workloads,
         (WorkloadResult){
             .weight = 1, .time_us = 10, .baseline_us = 20, .sol_us = 5, .bottleneck = ""});
  if (slot->workloads) evaluation_summarize(&evaluation);
  return evaluation;
}

static Attachments dump(Arena *arena, const RunnerSlot *slot) {
  Attachments files = {0};
  const char *wanted = value_of(arena, slot->source, "DUMP=");
  size_t size = wanted ? strtoul(wanted, NULL, 10) : 0;
  char *bytes = NEW(arena, char, size);
  for (size_t i = 0; i < size; i++) bytes[i] = (char)(i % 251);
  if (size) PUSH(arena, files, (Attachment){"got.npy", {bytes, size}});
  return files;
}

static void empty(RunnerSlot *slot) {
  arena_free(&slot->arena);
  *slot = (RunnerSlot){0};
}

static bool collect(JobResult *out, Arena *arena, Pool *base) {
  WaitingPool *pool = (WaitingPool *)base;
  for (RunnerSlot *slot = pool->slots; slot < pool->slots + base->capacity; slot++) {
    if (!slot->source || clock_now() < slot->end) continue;
    slot->end = clock_now() + GATE_SECONDS;
    if (slot->gate && !file_exists(slot->gate)) continue;
    if (strstr(slot->source, "POISON")) raise(SIGKILL);
    broken |= strstr(slot->source, "BREAK") != NULL;
    *out = (JobResult){slot->tag, .failed = broken,
                       .error = {ERROR_ENVIRONMENT, .message = "it broke"},
                       .evaluation = evaluate(arena, pool, slot), .dump = dump(arena, slot)};
    empty(slot);
    return true;
  }
  return false;
}

static void close_pool(Pool *base) {
  WaitingPool *pool = (WaitingPool *)base;
  for (size_t i = 0; i < COUNT(pool->slots); i++) empty(&pool->slots[i]);
  close(pool->timer);
}

static Pool *open_pool(const PoolConfig *config, Error *err) {
  static const PoolOps ops = {submit, watch, collect, close_pool, .cancel = NULL};
  if (broken) return error_set(err, ERROR_ENVIRONMENT, "the device is broken"), NULL;
  WaitingPool *pool = pool_new(&ops, sizeof *pool);
  DeviceInfo *device = &pool->base.device;
  *device = (DeviceInfo){.measured = !text_starts_with(arguments[CHIP], "sim:"),
                         .chip = {.arch = 90, .sm_count = 100}};
  snprintf(device->id, sizeof device->id, "%s", device->measured ? "cuda:0" : arguments[CHIP]);
  snprintf(device->chip.name, sizeof device->chip.name, "%s", arguments[CHIP]);
  pool->base.capacity = (int)strtol(arguments[SLOTS], NULL, 10);
  pool->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
  pool->setup = text_format(&pool->base.arena, "%s%s", config->no_screen ? ", unscreened" : "",
                            config->cache ? ", warm" : "");
  return &pool->base;
}

static void log_line(void *context UNUSED, const char *text) {
  fprintf(stderr, "%s\n", text);
}

int main(int argc, char **argv) {
  if (argc != ARGUMENTS) return ERROR_INPUT;
  arguments = argv;
  WorkerConfig config = {.queue = {argv[URL], .notice = log_line},
                         .open_pool = open_pool,
                         .name = argv[NAME],
                         .beat = strtod(argv[BEAT], NULL),
                         .allow_python = *argv[PYTHON] != '\0'};
  Error err;
  if (interrupt_catch(&err) && worker_serve(&config, &err)) return 0;
  log_line(NULL, err.message);
  return (int)err.kind;
}
