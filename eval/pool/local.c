#include "eval/pool/local.h"

#include <math.h>
#include <stdio.h>

#include "base/clock.h"

// A job whose runner fails is tried once more, on a new one.
enum { MAX_FAILURES = 2 };

// How often the memory of a busy runner is looked at.
#define WATCH_SECONDS 0.25

Python *local_python(LocalPool *pool, const RunnerSlot *slot, Error *err) {
  bool on_gpu = pool->gpus.count > 0;
  Python **python = &pool->pythons[on_gpu ? 1 + slot - pool->slots : 0];
  PythonConfig config = {pool->python, pool->unconfined, .gpu = on_gpu};
  if (!*python) *python = python_open(&pool->base.arena, &config, err);
  return *python;
}

bool local_start_runner(LocalPool *pool, RunnerSlot *slot, Error *err) {
  Greeting greeting = pool->greeting;
  greeting.on_gpu = pool->gpus.count > 0;
  if (greeting.on_gpu) greeting.ordinal = pool->gpus.items[slot - pool->slots];
  const Python *python = local_python(pool, slot, err);
  if (!python) return false;
  greeting.has_guest = greeting.on_gpu && python_is_running(python);
  return runner_start(&slot->runner, greeting, pool->compiler, python, pool->unconfined, err);
}

static void submit(Pool *base, const Job *job, bool fresh, void *tag) {
  LocalPool *pool = (LocalPool *)base;
  Arena arena = {0};
  Job copy = *job;
  copy.problem = NULL;
  if (job->rival) copy.rival = text_copy(&arena, job->rival);
  copy.kernel = (Source){text_copy(&arena, job->kernel.name), text_copy(&arena, job->kernel.text)};
  LocalJob *task = NEW(&arena, LocalJob, 1), **last = &pool->waiting;
  *task = (LocalJob){arena,
                     .job = copy,
                     .encoded = encoded_problem_hold(&pool->problems, job->problem),
                     .fresh = fresh,
                     .needs_python = job->kind != JOB_COMPILE && problem_has_python(job->problem),
                     .tag = tag};
  while (*last) last = &(*last)->next;
  *last = task;
}

static void end_task(LocalJob *task) {
  encoded_problem_release(task->encoded);
  arena_free(&task->arena);
}

static void cancel(Pool *base, const void *tag) {
  LocalPool *pool = (LocalPool *)base;
  for (RunnerSlot *slot = pool->slots; slot < pool->slots + POOL_MAX_RUNNERS; slot++) {
    if (!slot->task || slot->task->cancelled || slot->task->tag != tag) continue;
    slot->task->cancelled = true;
    base->pending--;
  }
  for (LocalJob **link = &pool->waiting, *task; (task = *link);) {
    if (task->tag != tag) {
      link = &task->next;
      continue;
    }
    *link = task->next;
    end_task(task);
    base->pending--;
  }
}

static void empty_slot(RunnerSlot *slot) {
  runner_stop(&slot->runner);
  *slot = (RunnerSlot){0};
}

static int count_busy(const LocalPool *pool) {
  int busy = 0;
  for (size_t i = 0; i < POOL_MAX_RUNNERS; i++) busy += pool->slots[i].task != NULL;
  return busy;
}

static bool can_start(const LocalPool *pool) {
  return pool->waiting && count_busy(pool) < pool->base.capacity;
}

// The higher the better: a runner that holds the problem, any other, then an empty slot.
static int suitability(const RunnerSlot *slot, const LocalJob *task) {
  if (slot->task) return 0;
  if (!runner_is_started(&slot->runner)) return 2;
  if (task->fresh && slot->used) return 1;
  return slot->problem == task->encoded->serial ? 4 : 3;
}

// Each GPU has one runner, so there a fresh one replaces it.
static RunnerSlot *choose_slot(LocalPool *pool, const LocalJob *task) {
  RunnerSlot *best = &pool->slots[0];
  for (size_t i = 1; i < (pool->gpus.count ? pool->gpus.count : POOL_MAX_RUNNERS); i++)
    if (suitability(&pool->slots[i], task) > suitability(best, task)) best = &pool->slots[i];
  if (task->fresh && best->used) empty_slot(best);
  return best;
}

static bool send_task(RunnerSlot *slot, Error *err) {
  LocalJob *task = slot->task;
  bool new_problem = slot->problem != task->encoded->serial;
  slot->problem = task->encoded->serial;
  slot->used = true;
  slot->deadline = clock_now() + JOB_SECONDS + task->job.verify_seconds;
  return runner_send(&slot->runner, job_encode(&task->arena, &task->job, new_problem), err) &&
         (!new_problem || runner_send(&slot->runner, task->encoded->message, err));
}

// On a GPU it may end in the middle of a job, as when torch.compile crashes.
static bool keep_python(LocalPool *pool, const RunnerSlot *slot, Error *err) {
  if (!slot->task->needs_python) return true;
  Python *python = local_python(pool, slot, err);
  return python && python_start(python, err);
}

// A job that starts gets an equal share with those that run, or are about to. Runners seldom peak
// together, so a share of memory is never smaller than a large workload needs.
static void give_share(const LocalPool *pool, RunnerSlot *slot) {
  int jobs = count_busy(pool);
  for (const LocalJob *task = pool->waiting; task && jobs < pool->base.capacity; task = task->next)
    jobs++;
  size_t memory = MAX(pool->memory / (size_t)jobs, MIN(pool->memory, 4 * GIB));
  slot->task->job.cores = pool->cores / jobs;
  slot->task->job.memory_bytes = (double)memory;
  slot->memory_limit = MAX(slot->memory_limit, memory + memory / 8); // for the runner's own use
}

static bool start_task(RunnerSlot *slot, LocalPool *pool, Error *err) {
  slot->task = pool->waiting;
  pool->waiting = slot->task->next;
  give_share(pool, slot);
  if (!keep_python(pool, slot, err)) return false;
  if (runner_is_started(&slot->runner)) return send_task(slot, err);
  slot->welcomed = false;
  slot->deadline = clock_now() + WELCOME_SECONDS;
  return local_start_runner(pool, slot, err);
}

// True if the task has failed for good, as `out->error` says; otherwise it waits again.
static bool fail_task(JobResult *out, LocalPool *pool, RunnerSlot *slot) {
  LocalJob *task = slot->task;
  empty_slot(slot);
  if (out->error.kind == ERROR_ENVIRONMENT && !task->cancelled && ++task->failures < MAX_FAILURES) {
    task->next = pool->waiting;
    pool->waiting = task;
    return false;
  }
  out->tag = task->tag;
  out->failed = true;
  end_task(task);
  return true;
}

static bool take_welcome(RunnerSlot *slot, Str message, Error *err) {
  Welcome welcome;
  if (!welcome_decode(&welcome, &slot->task->arena, message, err)) return false;
  slot->welcomed = true;
  return welcome.failed ? FAIL(err, ERROR_ENVIRONMENT, "%s", welcome.error.message)
                        : send_task(slot, err);
}

static bool answers_task(const Evaluation *evaluation, const LocalPool *pool,
                         const RunnerSlot *slot) {
  const LocalJob *task = slot->task;
  char id[sizeof pool->base.device.id];
  if (pool->gpus.count) snprintf(id, sizeof id, "cuda:%d", pool->gpus.items[slot - pool->slots]);
  return text_equal(evaluation->device, pool->gpus.count ? id : pool->base.device.id) &&
         evaluation->measured == pool->base.device.measured &&
         encoded_problem_fits(task->encoded, task->job.kind, evaluation);
}

static bool take_outcome(JobResult *out, Arena *arena, LocalPool *pool, RunnerSlot *slot,
                         Str message) {
  LocalJob *task = slot->task;
  JobOutcome outcome;
  if (!outcome_decode(&outcome, arena, message, &out->error)) return false;
  if (outcome.failed) out->error = outcome.error;
  if (outcome.failed && outcome.retiring) return false;
  if (!outcome.failed && !answers_task(&outcome.evaluation, pool, slot))
    return FAIL(&out->error, ERROR_ENVIRONMENT, "a runner's evaluation does not fit its job");
  out->tag = task->tag;
  out->failed = outcome.failed;
  out->evaluation = outcome.evaluation;
  out->evaluation.kernel = text_copy(arena, task->job.kernel.name);
  if (task->job.dump) out->dump = outcome.dump;
  slot->task = NULL;
  if (outcome.retiring || (task->fresh && !pool->base.device.measured)) empty_slot(slot);
  end_task(task);
  return true;
}

static bool keeps_limits(RunnerSlot *slot, Error *err) {
  double now = clock_now();
  if (now >= slot->deadline)
    return FAIL(err, ERROR_ENVIRONMENT, "kernelite-runner did not answer in time");
  if (now < slot->next_look) return true;
  slot->next_look = now + WATCH_SECONDS;
  return sandbox_resident_bytes(&slot->runner.sandbox) <= slot->memory_limit ||
         FAIL(err, ERROR_ENVIRONMENT,
              "kernelite-runner needs more than its %zu MiB of memory; fewer --runners get more "
              "each",
              slot->memory_limit / MIB);
}

static bool take_progress(const LocalPool *pool, const LocalJob *task, Str message) {
  Arena arena = {0};
  JobProgress progress;
  bool found = progress_decode(&progress, &arena, message);
  if (found && !task->cancelled && pool->base.on_progress)
    pool->base.on_progress(pool->base.context, task->tag, progress.step, progress.done);
  arena_free(&arena);
  return found;
}

// True if the slot's task has ended, well or not.
static bool attend(JobResult *out, Arena *arena, LocalPool *pool, RunnerSlot *slot) {
  Str message;
  InboxState state = runner_receive(&message, &slot->runner, &out->error);
  if (state == INBOX_WAITING ||
      (state == INBOX_COMPLETE && take_progress(pool, slot->task, message))) {
    if (keeps_limits(slot, &out->error) && keep_python(pool, slot, &out->error)) return false;
  } else if (state == INBOX_COMPLETE) {
    if (slot->welcomed)
      return take_outcome(out, arena, pool, slot, message) || fail_task(out, pool, slot);
    if (take_welcome(slot, message, &out->error)) return false;
  }
  return fail_task(out, pool, slot);
}

static bool collect(JobResult *out, Arena *arena, Pool *base) {
  LocalPool *pool = (LocalPool *)base;
  for (RunnerSlot *slot = pool->slots; slot < pool->slots + POOL_MAX_RUNNERS; slot++) {
    if (!slot->task) continue;
    bool wanted = !slot->task->cancelled;
    if (!attend(out, arena, pool, slot)) continue;
    if (wanted) return true;
    *out = (JobResult){0};
  }
  while (can_start(pool)) {
    RunnerSlot *slot = choose_slot(pool, pool->waiting);
    if (!start_task(slot, pool, &out->error) && fail_task(out, pool, slot)) return true;
  }
  return false;
}

static size_t watch(struct pollfd *out, double *deadline, const Pool *base) {
  const LocalPool *pool = (const LocalPool *)base;
  size_t count = 0;
  for (const RunnerSlot *slot = pool->slots; slot < pool->slots + POOL_MAX_RUNNERS; slot++) {
    if (!slot->task) continue;
    out[count++] = (struct pollfd){.fd = slot->runner.channel, .events = POLLIN};
    *deadline = fmin(*deadline, fmin(slot->deadline, slot->next_look));
  }
  if (can_start(pool)) *deadline = 0;
  return count;
}

static void close_pool(Pool *base) {
  LocalPool *pool = (LocalPool *)base;
  for (RunnerSlot *slot = pool->slots; slot < pool->slots + POOL_MAX_RUNNERS; slot++) {
    if (slot->task) end_task(slot->task);
    empty_slot(slot);
  }
  if (pool->compiler) compiler_stop(pool->compiler);
  for (LocalJob *task; (task = pool->waiting); end_task(task)) pool->waiting = task->next;
  encoded_problems_free(&pool->problems);
}

const PoolOps local_ops = {submit, watch, collect, close_pool, cancel};
