#include "eval/pool/nats/station.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "eval/pool/nats/headers.h"
#include "eval/pool/nats/tickets.h"

// If this or a `gather_…` fails, the ticket has been failed, or waits for its client.
static bool fetch(Str *out, Arena *arena, Worker *worker, Ticket *ticket, BlobName name) {
  Error why;
  if (blob_get(out, arena, worker->link, name, &why)) return true;
  ticket_lack(worker, ticket, name, &why);
  return false;
}

static bool check_leave(const Worker *worker, const Problem *problem, Error *err) {
  return worker->config->allow_python || !problem_has_python(problem) ||
         FAIL(err, ERROR_ENVIRONMENT, "the problem has Python, which needs --allow-python");
}

static bool gather_job(Job *out, Arena *arena, Worker *worker, Ticket *ticket) {
  const Order *order = &ticket->order;
  const Problem *problem = problem_cache_find(&worker->problems, order->problem);
  Str message = {0}, job = order->job.bytes;
  if ((!problem && !fetch(&message, arena, worker, ticket, order->problem)) ||
      (order->job.stored.size && !fetch(&job, arena, worker, ticket, order->job.stored)))
    return false;
  Error why;
  bool ignored;
  if (!problem) problem = problem_cache_add(&worker->problems, order->problem, message, &why);
  if (!problem || !check_leave(worker, problem, &why) ||
      !job_decode(out, &ignored, arena, job, &why))
    return ticket_fail(worker, ticket, &why), false;
  out->problem = problem;
  return true;
}

static bool gather_headers(Texts *out, Arena *arena, Worker *worker, Ticket *ticket) {
  BlobName name = ticket->order.setup.headers;
  Arena scratch = {0};
  Str packed;
  Error why;
  *out = (Texts){0};
  bool fetched = !name.size || fetch(&packed, &scratch, worker, ticket, name);
  bool ok = fetched && (!name.size || headers_unpack(out, arena, packed, &why));
  if (fetched && !ok) ticket_fail(worker, ticket, &why);
  arena_free(&scratch);
  return ok;
}

void station_close(Worker *worker) {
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
static void clear_away_others(Worker *worker, const Ticket *kept) {
  for (Ticket *ticket = worker->tickets, *next; ticket; ticket = next) {
    next = ticket->next;
    if (ticket != kept && ticket->stage != TICKET_DONE) ticket_hand_back(worker, ticket);
  }
}

static void run(Worker *worker, Ticket *ticket) {
  Arena arena = {0};
  Job job;
  if (gather_job(&job, &arena, worker, ticket)) {
    ticket->stage = TICKET_RUNNING;
    ticket->title = text_format(&ticket->arena, "%s: %s", job.problem->name, job.kernel.name);
    ticket->started = clock_now();
    queue_tell(&worker->config->queue, "%s: started", ticket->title);
    pool_submit(worker->pool, &job, ticket->order.fresh, ticket);
  }
  arena_free(&arena);
}

// The ticket is no longer TICKET_CLEARED afterwards, unless a stop was asked for.
static bool start(Worker *worker, Ticket *ticket, Error *err) {
  if (ticket->alone) clear_away_others(worker, ticket);
  if (!is_set_up_for(worker, ticket->order.setup)) {
    Arena headers = {0};
    Texts includes;
    if (!gather_headers(&includes, &headers, worker, ticket)) return arena_free(&headers), true;
    station_close(worker);
    worker->headers = headers;
    if (!reopen(worker, ticket->order.setup, includes, err)) return false;
  }
  run(worker, ticket);
  return true;
}

// The oldest that is cleared, unless it must wait for the pool to empty.
static Ticket *next_to_start(const Worker *worker) {
  Ticket *first = NULL;
  for (Ticket *ticket = worker->tickets; ticket; ticket = ticket->next) {
    if (ticket->stage == TICKET_RUNNING && ticket->alone) return NULL;
    if (ticket->stage == TICKET_CLEARED && !first) first = ticket;
  }
  bool can_join = first && !first->alone && is_set_up_for(worker, first->order.setup);
  return can_join || !pool_pending(worker->pool) ? first : NULL;
}

static void finish(Worker *worker, const JobResult *result) {
  Ticket *ticket = result->tag;
  if (result->failed && result->error.kind == ERROR_INTERRUPTED) return;
  worker->doubted |= result->failed && result->error.kind == ERROR_ENVIRONMENT;
  if (result->failed) return ticket_fail(worker, ticket, &result->error);
  queue_tell(&worker->config->queue, "%s: %s, in %.2f s", ticket->title,
             verdict_name(result->evaluation.verdict), clock_now() - ticket->started);
  ticket_finish(worker, ticket, &(Outcome){.evaluation = result->evaluation, .dump = result->dump});
}

bool station_advance(Worker *worker, Error *err) {
  Arena arena = {0};
  for (JobResult result; pool_collect(&result, &arena, worker->pool); arena_free(&arena))
    finish(worker, &result);
  arena_free(&arena);
  for (Ticket *ticket; (ticket = next_to_start(worker));)
    if (!interrupt_check(err) || !start(worker, ticket, err)) return false;
  return true;
}
