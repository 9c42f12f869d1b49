// A client owns its jobs until their results have come. It keeps offering each one that no worker
// holds, so whatever the broker or a worker loses is made good, and the first result alone counts.
#include <math.h>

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

bool client_end_errand(JobResult *out, Client *client, Errand *errand) {
  out->tag = errand->tag;
  remove_errand(client, errand);
  return true;
}

bool client_count_loss(JobResult *out, Client *client, Errand *errand, const char *what) {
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

const PoolOps client_ops = {submit, watch, collect, close_client};
