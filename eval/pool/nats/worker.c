#include "eval/pool/nats/worker.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "eval/pool/nats/dispatch.h"
#include "eval/pool/nats/intake.h"
#include "eval/pool/nats/worker_jobs.h"

static void describe(Worker *worker) {
  const WorkerConfig *config = worker->config;
  char host[HOST_NAME_MAX + 1] = "";
  gethostname(host, sizeof host - 1);
  WorkerInfo *info = &worker->info;
  *info = worker_info_begin();
  snprintf(info->name, sizeof info->name, "%.63s", config->name ? config->name : host);
  info->id = link_id(worker->link);
  info->device = *pool_device(worker->pool);
  info->slots = pool_capacity(worker->pool);
  info->python = config->allow_python;
  info->beat = config->beat;
}

static void introduce(Worker *worker) {
  const WorkerInfo *info = &worker->info;
  queue_tell(&worker->config->queue, "%s serves %s at %s: %d job%s at a time, %s Python",
             info->name, kind_name(&worker->arena, &info->device), link_url(worker->link),
             info->slots, info->slots == 1 ? "" : "s", info->python ? "with" : "without");
}

static bool start(Worker *worker, Error *err) {
  const WorkerConfig *config = worker->config;
  worker->link = link_open(&config->queue, err);
  if (worker->link) worker->pool = config->open_pool(&config->pool, err);
  if (!worker->pool) return false;
  Texts notices = pool_notices(worker->pool);
  EACH_VALUE (notice, notices) queue_tell(&config->queue, "%s", notice);
  describe(worker);
  worker->heartbeat = heartbeat_start(worker->link, config->beat, err);
  if (!worker->heartbeat || !intake_open(worker, err) ||
      !link_answer_rolls(worker->link, worker_info_encode(&worker->arena, &worker->info), err))
    return false;
  introduce(worker);
  return true;
}

static void read_messages(Worker *worker) {
  Arena arena = {0};
  for (LinkMessage received; link_receive(&received, &arena, worker->link); arena_free(&arena)) {
    if (text_starts_with(received.topic, REPORT_TOPIC))
      worker_jobs_take_answer(worker, &received);
    else
      intake_take(worker, &received);
  }
}

static void wait_for_events(const Worker *worker) {
  struct pollfd fds[POOL_MAX_RUNNERS + 2] = {{.fd = interrupt_fd(), .events = POLLIN},
                                             {.fd = link_fd(worker->link), .events = POLLIN}};
  double deadline = clock_now() + LINK_TICK;
  size_t count = 2 + pool_watch(fds + 2, &deadline, worker->pool);
  poll(fds, count, clock_ms_until(deadline));
}

// Ends with an error, which for a stop is ERROR_INTERRUPTED.
static void work(Worker *worker, Error *err) {
  while (interrupt_check(err) && link_check(worker->link, err)) {
    read_messages(worker);
    worker_jobs_expire(worker);
    if (!dispatch_advance(worker, err)) return;
    intake_advance(worker);
    wait_for_events(worker);
  }
}

// It stops listening first, or the broker would give it the same jobs again.
static void hand_all_back(Worker *worker) {
  worker->stopping = true;
  link_stop_listening(worker->link);
  read_messages(worker);
  dispatch_close(worker);
  int count = 0;
  for (; worker->jobs; worker_job_hand_back(worker, worker->jobs))
    count += worker->jobs->stage != WORKER_JOB_DONE && !worker->jobs->unwanted;
  queue_tell(&worker->config->queue, "stopped, and handed back %d job%s", count,
             count == 1 ? "" : "s");
}

bool worker_serve(const WorkerConfig *config, Error *err) {
  Worker worker = {.config = config};
  if (start(&worker, err)) {
    work(&worker, err);
    hand_all_back(&worker);
  }
  dispatch_close(&worker);
  problem_cache_clear(&worker.problems);
  heartbeat_stop(worker.heartbeat);
  link_close(worker.link);
  arena_free(&worker.arena);
  return err->kind == ERROR_INTERRUPTED;
}
