// A client owns its jobs until their results have come. It keeps offering each one that no worker
// holds, so whatever the broker or a worker loses is made good, and the first result alone counts.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "eval/pool/nats/client.h"

// How long a lost broker or crew is waited for, unless the config says.
#define DEFAULT_WAIT 600.0
// A crew that was never there gets this long to answer a roll call.
#define LEAST_WAIT 2.0

enum { MAX_REFUSALS = 8 };

static Cargo cargo_of(Str bytes) {
  return (Cargo){.bytes = bytes, .name = blob_name(bytes)};
}

static Str write_order(Client *client, Errand *errand, const Job *job, bool fresh) {
  Parcel *parcel = errand->parcel;
  if (!parcel->label) {
    Cargo cargo = cargo_of(parcel->message);
    parcel->label = arena_copy(&parcel->arena, &cargo, sizeof cargo);
  }
  Body body = {.bytes = job_encode(&errand->arena, job, false)};
  if (body.bytes.size > INLINE_LIMIT) {
    errand->job = cargo_of(body.bytes);
    body = (Body){str_of(""), errand->job.name};
  }
  Order order = {link_id(client->link),
                 errand->number,
                 fresh,
                 client->setup,
                 ((Cargo *)parcel->label)->name,
                 body};
  return order_encode(&errand->arena, &order);
}

// Nobody looks after an idle client, so what it knows of the workers may be old.
static void wake(Client *client) {
  if (clock_now() - client->looked < LEAST_WAIT) return;
  client->roster.next_call = 0;
  for (size_t i = 0; i < COUNT(client->crews); i++) client->crews[i].missed = false;
}

static void submit(Pool *pool, const Job *job, bool fresh, void *tag) {
  Client *client = (Client *)pool;
  if (!client->errands) wake(client);
  Arena arena = {0};
  Errand *errand = NEW(&arena, Errand, 1);
  const char *kernel = text_copy(&arena, job->kernel.name);
  *errand = (Errand){.arena = arena,
                     .number = ++client->numbers,
                     .tag = tag,
                     .kind = job->kind,
                     .kernel = kernel,
                     .dump = job->dump,
                     .python = problem_has_python(job->problem),
                     .parcel = parcel_hold(&client->parcels, job->problem)};
  errand->order = write_order(client, errand, job, fresh);
  *client->last = errand;
  client->last = &errand->next;
  client->settled = false;
}

static void remove_errand(Client *client, Errand *errand) {
  Errand **link = &client->errands;
  while (*link != errand) link = &(*link)->next;
  *link = errand->next;
  if (!*link) client->last = link;
  parcel_release(errand->parcel);
  arena_free(&errand->arena);
}

// The worker that has a cancelled job is told to drop it when it next reports.
static void cancel(Pool *pool, const void *tag) {
  Client *client = (Client *)pool;
  for (Errand *errand = client->errands, *next; errand; errand = next) {
    next = errand->next;
    if (errand->tag != tag) continue;
    remove_errand(client, errand);
    pool->pending--;
  }
}

// `out` is filled but for its tag. Functions that take `out` return true if they have ended a job.
static bool client_end_errand(JobResult *out, Client *client, Errand *errand) {
  out->tag = errand->tag;
  remove_errand(client, errand);
  return true;
}

// Takes the job from its worker, who `what` ("stopped answering"), to offer it again.
static bool client_count_loss(JobResult *out, Client *client, Errand *errand, const char *what) {
  errand->held = false;
  errand->next_offer = 0;
  if (++errand->losses < MAX_LOSSES) {
    queue_tell(&client->config, "the worker %s %s; its job is queued again", errand->holder, what);
    return false;
  }
  out->failed = out->given_up = true;
  error_set(&out->error, ERROR_ENVIRONMENT,
            "gave up on %s after %d workers were lost with it; the last, %s, %s", errand->kernel,
            MAX_LOSSES, errand->holder, what);
  return client_end_errand(out, client, errand);
}

static void answer(Client *client, const Report *report, AnswerKind kind) {
  Arena arena = {0};
  const char *topic = text_format(&arena, REPORT_TOPIC ".%" PRIu64, report->claim.ticket);
  link_send(client->link, link_subject(&arena, report->claim.worker, topic), NULL,
            answer_encode(&arena, &(Answer){kind, report->step}));
  arena_free(&arena);
}

static bool is_holder(const Errand *errand, Claim claim) {
  return errand->held && errand->claim.ticket == claim.ticket &&
         text_equal(errand->claim.worker.hex, claim.worker.hex);
}

static void hand_to(Errand *errand, const Report *report) {
  errand->held = true;
  errand->claim = report->claim;
  errand->step = 0;
  errand->cleared = clock_now();
  memcpy(errand->holder, report->name, sizeof errand->holder);
}

static bool read_outcome(Outcome *out, Arena *arena, Client *client, const Errand *errand,
                         Body body, Error *err) {
  Arena scratch = {0};
  bool ok =
      (!body.stored.size || blob_get(&body.bytes, &scratch, client->link, body.stored, err)) &&
      outcome_decode(out, arena, body.bytes, err);
  arena_free(&scratch);
  if (!ok || out->failed) return ok;
  return (out->evaluation.measured == client->kind.measured &&
          parcel_fits(errand->parcel, errand->kind, &out->evaluation)) ||
         FAIL(err, ERROR_ENVIRONMENT, "it does not fit the job");
}

static bool take_result(JobResult *out, Arena *arena, Client *client, Errand *errand,
                        const Report *report) {
  Outcome outcome;
  Error err;
  bool ok = read_outcome(&outcome, arena, client, errand, report->body, &err);
  if (!ok && (!link_is_up(client->link) || err.kind == ERROR_INTERRUPTED)) return false;
  answer(client, report, ANSWER_DROP);
  if (!ok)
    return is_holder(errand, report->claim) &&
           client_count_loss(
               out, client, errand,
               text_format(arena, "sent a result that is of no use: %s", err.message));
  *out = (JobResult){.failed = outcome.failed,
                     .error = outcome.error,
                     .evaluation = outcome.evaluation,
                     .dump = errand->dump ? outcome.dump : (Attachments){0}};
  if (out->failed && out->error.kind != ERROR_INPUT)
    error_prefix(&out->error, "on the worker %s: ", report->name);
  out->evaluation.kernel = text_copy(arena, errand->kernel);
  out->evaluation.worker =
      out->failed ? NULL : text_format(arena, "%s/%s", report->name, outcome.evaluation.device);
  out->evaluation.device = text_copy(arena, client->base.device.id);
  return client_end_errand(out, client, errand);
}

// Many workers may lack it at once. If it was stored since this one looked, that will do.
static bool supply(Client *client, Errand *errand, BlobName name, Error *err) {
  Cargo *const cargoes[] = {errand->parcel->label, &client->headers, &errand->job};
  for (size_t i = 0; i < COUNT(cargoes); i++) {
    Cargo *cargo = cargoes[i];
    if (!name.size || !blob_name_equal(cargo->name, name) || cargo->stored > errand->cleared)
      continue;
    if (!blob_put(client->link, name, cargo->bytes, err)) return false;
    cargo->stored = clock_now();
  }
  return true;
}

static bool take_heartbeat(JobResult *out, Client *client, Errand *errand, const Report *report) {
  if (report->kind == REPORT_LACKING && report->step > errand->step) {
    if (!supply(client, errand, report->body.stored, &out->error)) {
      out->failed = link_is_up(client->link) && out->error.kind != ERROR_INTERRUPTED;
      return out->failed && client_end_errand(out, client, errand);
    }
    errand->step = report->step;
    errand->cleared = clock_now();
  }
  answer(client, report, errand->losses == MAX_LOSSES - 1 ? ANSWER_ALONE : ANSWER_GO);
  return false;
}

static bool client_take_report(JobResult *out, Arena *arena, Client *client, const Report *report) {
  Errand *errand = client->errands;
  while (errand && errand->number != report->order) errand = errand->next;
  if (errand && !errand->held) hand_to(errand, report);
  bool holds = errand && is_holder(errand, report->claim);
  if (holds) errand->lease_end = link_clock(client->link) + BEATS_PER_LEASE * report->beat;

  if (errand && report->kind == REPORT_DONE) return take_result(out, arena, client, errand, report);
  if (!holds) {
    answer(client, report, ANSWER_DROP);
  } else if (report->kind == REPORT_RETURNED) {
    errand->held = false;
    errand->next_offer = 0;
  } else {
    return take_heartbeat(out, client, errand, report);
  }
  return false;
}

static void count_crew(Crew *crew, const Client *client, bool python) {
  crew->slots = 0;
  crew->beat = 0;
  for (size_t i = 0; i < client->roster.workers.count; i++) {
    const WorkerInfo *worker = &client->roster.workers.items[i];
    if (!kind_includes(&client->kind, worker) || (python && !worker->python)) continue;
    crew->slots += worker->slots;
    crew->beat = fmax(crew->beat, worker->beat);
    crew->met = true;
    crew->missed = false;
  }
}

void client_count_crews(Client *client) {
  if (client->counted == client->roster.changed) return;
  client->counted = client->roster.changed;
  for (size_t i = 0; i < COUNT(client->crews); i++) count_crew(&client->crews[i], client, i);
  int slots = MAX(client->crews[0].slots, 1);
  client->base.capacity = client->most_jobs ? MIN(slots, client->most_jobs) : slots;
}

static double patience(const Client *client) {
  return client->config.wait > 0 ? client->config.wait : DEFAULT_WAIT;
}

static bool check_broker(const Client *client, Error *err) {
  if (client->refusals >= MAX_REFUSALS) return *err = client->refusal, false;
  return link_check(client->link, err) &&
         (link_downtime(client->link) < patience(client) ||
          FAIL(err, ERROR_ENVIRONMENT, "the broker at %s has been gone for %.0f s",
               link_url(client->link), link_downtime(client->link)));
}

static bool check_crew(Client *client, bool python, Error *err) {
  Crew *crew = &client->crews[python];
  if (crew->slots) return true;
  const char *kind = client->base.device.id, *url = link_url(client->link);
  const char *leave = python ? " that was started with --allow-python" : "";
  double now = link_clock(client->link),
         limit = crew->met ? patience(client) : fmax(client->config.wait, LEAST_WAIT);
  if (!crew->missed) crew->missed_since = now;
  if (!crew->missed && (crew->met || client->config.wait > 0))
    queue_tell(&client->config, "%s has no worker of %s%s; waiting up to %.0f s for one", url, kind,
               leave, limit);
  crew->missed = true;
  return now - crew->missed_since < limit ||
         FAIL(err, ERROR_ENVIRONMENT, "%s%s has no worker of %s%s",
              python ? "the problem has Python, and " : "", url, kind, leave);
}

static void offer(Client *client, Errand *errand) {
  const Crew *crew = &client->crews[errand->python];
  double now = link_clock(client->link);
  if (now < errand->next_offer || !crew->slots) return;
  errand->next_offer = now + BEATS_PER_LEASE * crew->beat;
  streams_offer(client->link, crew->lane, errand->number, errand->order, client->receipts);
}

static bool attend(JobResult *out, Client *client, Errand *errand) {
  if (errand->held && link_clock(client->link) > errand->lease_end &&
      client_count_loss(out, client, errand, "stopped answering"))
    return true;
  out->failed = !check_broker(client, &out->error) ||
                (!errand->held && !check_crew(client, errand->python, &out->error));
  if (out->failed) return client_end_errand(out, client, errand);
  if (!errand->held) offer(client, errand);
  return false;
}

// One job waits for each that runs. With more, other clients would wait behind them.
static bool attend_errands(JobResult *out, Client *client) {
  int room = 2 * client->base.capacity;
  if (client->most_jobs) room = MIN(room, client->most_jobs);
  for (Errand *errand = client->errands; errand && room--; errand = errand->next)
    if (attend(out, client, errand)) return true;
  return false;
}

static void offer_all_again(Client *client) {
  for (Errand *errand = client->errands; errand; errand = errand->next) errand->next_offer = 0;
}

// All offers fail alike, so what is wrong is seen to once a second.
static void take_receipt(Client *client, const Letter *letter) {
  bool no_stream = letter->status == STATUS_NO_LISTENER;
  if (!no_stream && streams_check_receipt(letter->body, &client->refusal)) {
    client->refusals = 0;
    return;
  }
  if (link_clock(client->link) < client->next_repair) return;
  client->next_repair = link_clock(client->link) + 1;
  if (no_stream && streams_prepare(client->link, &client->refusal))
    offer_all_again(client);
  else if (link_is_up(client->link))
    client->refusals++;
}

static bool take_letter(JobResult *out, Arena *arena, Client *client, const Letter *letter,
                        Arena *scratch) {
  Report report;
  if (text_equal(letter->topic, REPORT_TOPIC))
    return report_decode(&report, scratch, letter->body, &out->error) &&
           client_take_report(out, arena, client, &report);
  if (text_equal(letter->topic, ROSTER_TOPIC)) roster_take(&client->roster, letter);
  if (text_equal(letter->topic, RECEIPT_TOPIC)) take_receipt(client, letter);
  if (letter->kind == LETTER_RECONNECTED) {
    client->roster.next_call = client->next_repair = 0;
    offer_all_again(client);
  }
  return false;
}

static bool collect(JobResult *out, Arena *arena, Pool *pool) {
  Client *client = (Client *)pool;
  Arena scratch = {0};
  bool ended = false;
  for (Letter letter; !ended && link_receive(&letter, &scratch, client->link); arena_free(&scratch))
    ended = take_letter(out, arena, client, &letter, &scratch);
  roster_advance(&client->roster);
  client_count_crews(client);
  ended = ended || attend_errands(out, client);
  client->settled = !ended;
  client->looked = clock_now();
  // A later job gets a try of its own.
  if (!client->errands) client->refusals = 0;
  return ended;
}

static size_t watch(struct pollfd *out, double *deadline, const Pool *pool) {
  const Client *client = (const Client *)pool;
  *out = (struct pollfd){.fd = link_fd(client->link), .events = POLLIN};
  *deadline = client->settled ? fmin(*deadline, clock_now() + LINK_TICK) : 0;
  return 1;
}

// The workers find nobody listening, and drop the jobs that are left.
static void close_client(Pool *pool) {
  Client *client = (Client *)pool;
  link_close(client->link);
  while (client->errands) remove_errand(client, client->errands);
  parcels_free(&client->parcels);
}

const PoolOps client_ops = {submit, watch, collect, close_client, cancel};
