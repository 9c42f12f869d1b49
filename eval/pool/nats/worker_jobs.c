// A worker's side of a job. Its latest report is repeated until the client has the result, so a
// report that is lost costs a heartbeat, and no work.
#include "eval/pool/nats/worker_jobs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_MISSES = 6 };

// A silent client keeps a slot for one lease. Work that has begun is kept for this many.
enum { LEASES_OF_GRACE = 6 };

static void report(Worker *worker, WorkerJob *held, WorkerReportKind kind, InlineOrBlob body) {
  WorkerReport report = {kind,         {worker->info.id, held->number}, held->message.number,
                         ++held->step, .beat = worker->info.beat,       .body = body};
  memcpy(report.name, worker->info.name, sizeof report.name);
  HeartbeatMessage *beat = &held->to_client;
  heartbeat_remove(worker->heartbeat, beat);
  beat->body = report_encode(&held->arena, &report);
  link_send(worker->link, beat->subject, beat->reply, beat->body);
  if (kind != REPORT_RETURNED) heartbeat_add(worker->heartbeat, beat);
}

static void stop_heartbeats(Worker *worker, WorkerJob *held, const char *ack) {
  heartbeat_remove(worker->heartbeat, &held->to_broker);
  heartbeat_remove(worker->heartbeat, &held->to_client);
  if (!held->unwanted) link_send(worker->link, held->to_broker.subject, NULL, str_of(ack));
  held->unwanted = true;
}

static void end(Worker *worker, WorkerJob *held, const char *ack) {
  stop_heartbeats(worker, held, ack);
  WorkerJob **link = &worker->jobs;
  while (*link != held) link = &(*link)->next;
  *link = held->next;
  arena_free(&held->arena);
}

// The job leaves the queue. A client that still wants it offers it again.
static void drop(Worker *worker, WorkerJob *held) {
  if (held->state == WORKER_JOB_RUNNING)
    stop_heartbeats(worker, held, JOB_TAKEN);
  else
    end(worker, held, JOB_TAKEN);
}

static void report_returned(Worker *worker, WorkerJob *held) {
  if (!held->unwanted) report(worker, held, REPORT_RETURNED, (InlineOrBlob){.bytes = str_of("")});
}

void worker_job_hand_back(Worker *worker, WorkerJob *held) {
  report_returned(worker, held);
  end(worker, held, held->state == WORKER_JOB_DONE ? JOB_TAKEN : JOB_DECLINED);
}

bool worker_jobs_have_room(const Worker *worker) {
  int taken = 0;
  for (const WorkerJob *held = worker->jobs; held; held = held->next)
    if (held->state != WORKER_JOB_DONE) taken += held->alone ? worker->info.slots : 1;
  return taken < worker->info.slots && !worker->stopping;
}

void worker_job_begin(Worker *worker, const LinkMessage *received) {
  Arena own = {0};
  WorkerJob *held = NEW(&own, WorkerJob, 1), **last = &worker->jobs;
  *held = (WorkerJob){.arena = own, .number = ++worker->numbers, .heard = link_clock(worker->link)};
  while (*last) last = &(*last)->next;
  *last = held;
  Arena *arena = &held->arena;
  held->to_broker =
      (HeartbeatMessage){text_copy(arena, received->reply), .body = str_of(JOB_IN_HAND)};
  Error err;
  if (!job_message_decode(&held->message, arena, received->body, &err)) {
    queue_tell(&worker->config->queue, "%s", err.message);
    return drop(worker, held);
  }
  const char *topic = text_format(arena, REPORT_TOPIC ".%" PRIu64, held->number);
  held->to_client = (HeartbeatMessage){link_subject(arena, held->message.client, REPORT_TOPIC),
                                       .reply = link_subject(arena, worker->info.id, topic)};
  heartbeat_add(worker->heartbeat, &held->to_broker);
  report(worker, held, REPORT_HOLDING, (InlineOrBlob){.bytes = str_of("")});
}

void worker_jobs_take_answer(Worker *worker, const LinkMessage *received) {
  const char *dot = strchr(received->topic, '.');
  uint64_t number = dot ? strtoull(dot + 1, NULL, 10) : 0;
  WorkerJob *held = worker->jobs;
  while (held && held->number != number) held = held->next;
  if (!held) return;
  // Later on this may only mean that the client is slower to find a restarted broker.
  if (received->status == STATUS_NO_LISTENER && held->state == WORKER_JOB_ASKING)
    return drop(worker, held);
  ClientReply answer;
  Error ignored;
  if (!client_reply_decode(&answer, received->body, &ignored)) return;
  held->heard = link_clock(worker->link);
  if (answer.kind == CLIENT_REPLY_DROP) return drop(worker, held);
  if (held->state != WORKER_JOB_ASKING || answer.step != held->step) return;
  held->state = WORKER_JOB_CLEARED;
  held->alone = answer.kind == CLIENT_REPLY_ALONE;
}

void worker_jobs_expire(Worker *worker) {
  for (WorkerJob *held = worker->jobs, *next; held; held = next) {
    next = held->next;
    int beats = BEATS_PER_LEASE * (held->state < WORKER_JOB_RUNNING ? 1 : LEASES_OF_GRACE);
    if (link_clock(worker->link) - held->heard <= beats * worker->info.beat) continue;
    report_returned(worker, held);
    drop(worker, held);
  }
}

void worker_job_lack(Worker *worker, WorkerJob *held, BlobName name, const Error *why) {
  if (why->kind == ERROR_INTERRUPTED) return;
  held->misses += link_is_up(worker->link);
  if (held->misses == MAX_MISSES) return worker_job_fail(worker, held, why);
  held->state = WORKER_JOB_ASKING;
  report(worker, held, REPORT_LACKING, (InlineOrBlob){str_of(""), name});
}

static bool store_if_large(InlineOrBlob *body, Link *link, Error *err) {
  Str bytes = body->bytes;
  if (bytes.size <= INLINE_LIMIT) return true;
  *body = (InlineOrBlob){str_of(""), blob_name(bytes)};
  return blob_put(link, body->stored, bytes, err);
}

void worker_job_finish(Worker *worker, WorkerJob *held, const RunnerReply *outcome) {
  if (held->unwanted) return end(worker, held, JOB_TAKEN);
  InlineOrBlob body = {.bytes = runner_reply_encode(&held->arena, outcome)};
  RunnerReply failure = {.failed = true};
  if (!store_if_large(&body, worker->link, &failure.error)) {
    if (!link_is_up(worker->link) || failure.error.kind == ERROR_INTERRUPTED)
      return worker_job_hand_back(worker, held);
    body = (InlineOrBlob){.bytes = runner_reply_encode(&held->arena, &failure)};
  }
  held->state = WORKER_JOB_DONE;
  report(worker, held, REPORT_DONE, body);
}

void worker_job_fail(Worker *worker, WorkerJob *held, const Error *why) {
  queue_tell(&worker->config->queue, "%s failed: %s", held->title ? held->title : "a job",
             why->message);
  worker_job_finish(worker, held, &(RunnerReply){.failed = true, .error = *why});
}
