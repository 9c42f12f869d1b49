#include "eval/pool/pool.h"

#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/interrupt.h"

void *pool_new(const PoolOps *ops, size_t size) {
  Arena arena = {0};
  Pool *pool = arena_alloc(&arena, 1, size);
  *pool = (Pool){.ops = ops, .arena = arena};
  return pool;
}

void pool_close(Pool *pool) {
  if (!pool) return;
  pool->ops->close(pool);
  arena_free(&pool->arena);
}

void pool_add_notice(Pool *pool, const char *format, ...) {
  PUSH(&pool->arena, pool->notices, TEXT_OF_ARGUMENTS(&pool->arena, format));
}

// Runs and leaderboards tell chips apart by name, so this keeps warm times from cold ones.
bool pool_mark_warm(Pool *pool, Error *err) {
  Chip *chip = &pool->device.chip;
  snprintf(chip->name, sizeof chip->name, "%.80s, warm cache", text_copy(&pool->arena, chip->name));
  return pool->device.measured ||
         FAIL(err, ERROR_INPUT, "--cache warm needs a GPU: the simulator models a cold cache");
}

void pool_submit(Pool *pool, const Job *job, bool new_process, void *tag) {
  pool->pending++;
  Job copy = *job;
  if (copy.verify_seconds == 0) copy.verify_seconds = pool->verify_seconds;
  pool->ops->submit(pool, &copy, new_process, tag);
}

void pool_cancel(Pool *pool, const void *tag) {
  pool->ops->cancel(pool, tag);
}

size_t pool_watch(struct pollfd *out, double *deadline, const Pool *pool) {
  return pool->ops->watch(out, deadline, pool);
}

bool pool_collect(JobResult *out, Arena *arena, Pool *pool) {
  *out = (JobResult){0};
  bool finished = pool->ops->collect(out, arena, pool);
  pool->pending -= finished;
  return finished;
}

static void sleep_on(Pools pools) {
  SCOPED Arena arena = {0};
  struct pollfd *fds = NEW(&arena, struct pollfd, 1 + pools.count * POOL_MAX_RUNNERS);
  size_t count = 0;
  fds[count++] = (struct pollfd){.fd = interrupt_fd(), .events = POLLIN};
  double deadline = INFINITY;
  EACH_VALUE (pool, pools) count += pool_watch(fds + count, &deadline, pool);
  poll(fds, count, clock_ms_until(deadline));
}

bool pools_wait(JobResult *out, Arena *arena, Pools pools, Error *err) {
  size_t pending = 0;
  EACH_VALUE (pool, pools) pending += pool->pending;
  if (!pending) return FAIL(err, ERROR_ENVIRONMENT, "there is no job to wait for");
  for (; interrupt_check(err); sleep_on(pools))
    for (size_t i = 0; i < pools.count; i++)
      if (pool_collect(out, arena, pools.items[i])) return true;
  return false;
}

bool pool_wait(JobResult *out, Arena *arena, Pool *pool, Error *err) {
  return pools_wait(out, arena, (Pools){.items = &pool, .count = 1}, err);
}
