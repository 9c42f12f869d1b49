#include "eval/pool/nats/dispatch.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "eval/pool/nats/headers.h"
#include "eval/pool/nats/worker_jobs.h"

// If this or a `gather_…` fails, the job has been failed, or waits for its client.
static bool fetch(Str *out, Arena *arena, Worker *worker, WorkerJob *held, BlobName name) {
  Error why;
  if (blob_get(out, arena, worker->link, name, &why)) return true;
  worker_job_lack(worker, held, name, &why);
  return false;
}

static bool check_python_allowed(const Worker *worker, const Problem *problem, Error *err) {
  return worker->config->allow_python || !problem_has_python(problem) ||
         FAIL(err, ERROR_ENVIRONMENT, "the problem has Python, which needs --allow-python");
}

static bool gather_job(Job *out, Arena *arena, Worker *worker, WorkerJob *held) {
  const JobMessage *order = &held->order;
  const Problem *problem = problem_cache_find(&worker->problems, order->problem);
  Str message = {0}, job = order->job.bytes;
  if ((!problem && !fetch(&message, arena, worker, held, order->problem)) ||
      (order->job.stored.size && !fetch(&job, arena, worker, held, order->job.stored)))
    return false;
  Error why;
  bool ignored;
  if (!problem) problem = problem_cache_add(&worker->problems, order->problem, message, &why);
  if (!problem || !check_python_allowed(worker, problem, &why) ||
      !job_decode(out, &ignored, arena, job, &why))
    return worker_job_fail(worker, held, &why), false;
  out->problem = problem;
  return true;
}

static bool gather_headers(Texts *out, Arena *arena, Worker *worker, WorkerJob *held) {
  BlobName name = held->order.setup.headers;
  SCOPED Arena scratch = {0};
  Str packed;
  Error why;
  *out = (Texts){0};
  bool fetched = !name.size || fetch(&packed, &scratch, worker, held, name);
  bool ok = fetched && (!name.size || headers_unpack(out, arena, packed, &why));
  if (fetched && !ok) worker_job_fail(worker, held, &why);
  return ok;
}

void dispatch_close(Worker *worker) {
  pool_close(worker->pool);
  worker->pool = NULL;
  arena_free(&worker->headers);
}

// `auto` takes the simulator if the GPU has gone, and clients were promised the GPU.
static bool reopen(Worker *worker, PoolSetup setup, Texts includes, Error *err) {
  const DeviceInfo *promised = &worker->info.device;
  PoolConfig config = worker->config->pool;
  config.no_screen = setup.no_screen;
  config.cache = setup.warm_cache && promised->measured ? "warm" : NULL;
  config.includes = includes;
  worker->pool = worker->config->open_pool(&config, err);
  worker->setup = setup;
  worker->doubted = false;
  return worker->pool && (text_equal(pool_device(worker->pool)->id, promised->id) ||
                          FAIL(err, ERROR_ENVIRONMENT, "the device %s has gone", promised->id));
}

static bool is_set_up_for(const Worker *worker, PoolSetup setup) {
  return !worker->doubted && setup.no_screen == worker->setup.no_screen &&
         setup.warm_cache == worker->setup.warm_cache &&
         blob_name_equal(setup.headers, worker->setup.headers);
}

// Those that wait would be lost with the worker too.
static void clear_away_others(Worker *worker, const WorkerJob *kept) {
  for (WorkerJob *held = worker->jobs, *next; held; held = next) {
    next = held->next;
    if (held != kept && held->stage != WORKER_JOB_DONE) worker_job_hand_back(worker, held);
  }
}

static void run(Worker *worker, WorkerJob *held) {
  SCOPED Arena arena = {0};
  Job job;
  if (gather_job(&job, &arena, worker, held)) {
    held->stage = WORKER_JOB_RUNNING;
    held->title = text_format(&held->arena, "%s: %s", job.problem->name, job.kernel.name);
    held->started = clock_now();
    queue_tell(&worker->config->queue, "%s: started", held->title);
    pool_submit(worker->pool, &job, held->order.new_process, held);
  }
}

// The job is no longer WORKER_JOB_CLEARED afterwards, unless a stop was asked for.
static bool start(Worker *worker, WorkerJob *held, Error *err) {
  if (held->alone) clear_away_others(worker, held);
  if (!is_set_up_for(worker, held->order.setup)) {
    Arena headers = {0};
    Texts includes;
    if (!gather_headers(&includes, &headers, worker, held)) return arena_free(&headers), true;
    dispatch_close(worker);
    worker->headers = headers;
    if (!reopen(worker, held->order.setup, includes, err)) return false;
  }
  run(worker, held);
  return true;
}

// The oldest that is cleared, unless it must wait for the pool to empty.
static WorkerJob *next_to_start(const Worker *worker) {
  WorkerJob *first = NULL;
  for (WorkerJob *held = worker->jobs; held; held = held->next) {
    if (held->stage == WORKER_JOB_RUNNING && held->alone) return NULL;
    if (held->stage == WORKER_JOB_CLEARED && !first) first = held;
  }
  bool can_join = first && !first->alone && is_set_up_for(worker, first->order.setup);
  return can_join || !pool_pending(worker->pool) ? first : NULL;
}

static void finish(Worker *worker, const JobResult *result) {
  WorkerJob *held = result->tag;
  if (result->failed && result->error.kind == ERROR_INTERRUPTED) return;
  worker->doubted |= result->failed && result->error.kind == ERROR_ENVIRONMENT;
  if (result->failed) return worker_job_fail(worker, held, &result->error);
  queue_tell(&worker->config->queue, "%s: %s, in %.2f s", held->title,
             verdict_name(result->evaluation.verdict), clock_now() - held->started);
  worker_job_finish(worker, held,
                    &(RunnerReply){.evaluation = result->evaluation, .dump = result->dump});
}

bool dispatch_advance(Worker *worker, Error *err) {
  Arena arena = {0};
  for (JobResult result; pool_collect(&result, &arena, worker->pool); arena_free(&arena))
    finish(worker, &result);
  arena_free(&arena);
  for (WorkerJob *held; (held = next_to_start(worker));)
    if (!interrupt_check(err) || !start(worker, held, err)) return false;
  return true;
}
