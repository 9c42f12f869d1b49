#include "eval/pool/nats/worker.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "eval/pool/nats/intake.h"
#include "eval/pool/nats/station.h"
#include "eval/pool/nats/tickets.h"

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
  for (size_t i = 0; i < notices.count; i++) queue_tell(&config->queue, "%s", notices.items[i]);
  describe(worker);
  worker->pulse = pulse_start(worker->link, config->beat, err);
  if (!worker->pulse || !intake_open(worker, err) ||
      !link_answer_rolls(worker->link, worker_info_encode(&worker->arena, &worker->info), err))
    return false;
  introduce(worker);
  return true;
}

static void read_letters(Worker *worker) {
  Arena arena = {0};
  for (Letter letter; link_receive(&letter, &arena, worker->link); arena_free(&arena)) {
    if (text_starts_with(letter.topic, REPORT_TOPIC))
      tickets_take_answer(worker, &letter);
    else
      intake_take(worker, &letter);
  }
}

static void await_news(const Worker *worker) {
  struct pollfd fds[POOL_MAX_RUNNERS + 2] = {{.fd = interrupt_fd(), .events = POLLIN},
                                             {.fd = link_fd(worker->link), .events = POLLIN}};
  double deadline = clock_now() + LINK_TICK;
  size_t count = 2 + pool_watch(fds + 2, &deadline, worker->pool);
  poll(fds, count, clock_ms_until(deadline));
}

// Ends with an error, which for a stop is ERROR_INTERRUPTED.
static void work(Worker *worker, Error *err) {
  while (interrupt_check(err) && link_check(worker->link, err)) {
    read_letters(worker);
    tickets_expire(worker);
    if (!station_advance(worker, err)) return;
    intake_advance(worker);
    await_news(worker);
  }
}

// It stops listening first, or the broker would give it the same orders again.
static void hand_all_back(Worker *worker) {
  worker->stopping = true;
  link_stop_listening(worker->link);
  read_letters(worker);
  station_close(worker);
  int count = 0;
  for (; worker->tickets; ticket_hand_back(worker, worker->tickets))
    count += worker->tickets->stage != TICKET_DONE && !worker->tickets->unwanted;
  queue_tell(&worker->config->queue, "stopped, and handed back %d job%s", count,
             count == 1 ? "" : "s");
}

bool worker_serve(const WorkerConfig *config, Error *err) {
  Worker worker = {.config = config};
  if (start(&worker, err)) {
    work(&worker, err);
    hand_all_back(&worker);
  }
  station_close(&worker);
  problem_cache_clear(&worker.problems);
  pulse_stop(worker.pulse);
  link_close(worker.link);
  arena_free(&worker.arena);
  return err->kind == ERROR_INTERRUPTED;
}
