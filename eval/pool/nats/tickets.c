// A worker's side of an order. Its latest report is repeated until the client has the result, so a
// report that is lost costs a heartbeat, and no work.
#include "eval/pool/nats/tickets.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_MISSES = 6 };

// A silent client keeps a slot for one lease. Work that has begun is kept for this many.
enum { LEASES_OF_GRACE = 6 };

static void report(Worker *worker, Ticket *ticket, ReportKind kind, Body body) {
  Report report = {kind,           {worker->info.id, ticket->number}, ticket->order.number,
                   ++ticket->step, .beat = worker->info.beat,         .body = body};
  memcpy(report.name, worker->info.name, sizeof report.name);
  Beat *beat = &ticket->to_client;
  pulse_remove(worker->pulse, beat);
  beat->body = report_encode(&ticket->arena, &report);
  link_send(worker->link, beat->subject, beat->reply, beat->body);
  if (kind != REPORT_RETURNED) pulse_add(worker->pulse, beat);
}

static void let_go(Worker *worker, Ticket *ticket, const char *word_to_broker) {
  pulse_remove(worker->pulse, &ticket->to_broker);
  pulse_remove(worker->pulse, &ticket->to_client);
  if (!ticket->unwanted)
    link_send(worker->link, ticket->to_broker.subject, NULL, str_of(word_to_broker));
  ticket->unwanted = true;
}

static void end(Worker *worker, Ticket *ticket, const char *word_to_broker) {
  let_go(worker, ticket, word_to_broker);
  Ticket **link = &worker->tickets;
  while (*link != ticket) link = &(*link)->next;
  *link = ticket->next;
  arena_free(&ticket->arena);
}

// The order leaves the queue. A client that still wants it offers it again.
static void drop(Worker *worker, Ticket *ticket) {
  if (ticket->stage == TICKET_RUNNING)
    let_go(worker, ticket, ORDER_TAKEN);
  else
    end(worker, ticket, ORDER_TAKEN);
}

static void give_notice(Worker *worker, Ticket *ticket) {
  if (!ticket->unwanted) report(worker, ticket, REPORT_RETURNED, (Body){.bytes = str_of("")});
}

void ticket_hand_back(Worker *worker, Ticket *ticket) {
  give_notice(worker, ticket);
  end(worker, ticket, ticket->stage == TICKET_DONE ? ORDER_TAKEN : ORDER_DECLINED);
}

bool tickets_have_room(const Worker *worker) {
  int taken = 0;
  for (const Ticket *ticket = worker->tickets; ticket; ticket = ticket->next)
    if (ticket->stage != TICKET_DONE) taken += ticket->alone ? worker->info.slots : 1;
  return taken < worker->info.slots && !worker->stopping;
}

void ticket_begin(Worker *worker, const Letter *order) {
  Arena own = {0};
  Ticket *ticket = NEW(&own, Ticket, 1), **last = &worker->tickets;
  *ticket = (Ticket){.arena = own, .number = ++worker->numbers, .heard = link_clock(worker->link)};
  while (*last) last = &(*last)->next;
  *last = ticket;
  Arena *arena = &ticket->arena;
  ticket->to_broker = (Beat){text_copy(arena, order->reply), .body = str_of(ORDER_IN_HAND)};
  Error err;
  if (!order_decode(&ticket->order, arena, order->body, &err)) {
    queue_tell(&worker->config->queue, "%s", err.message);
    return drop(worker, ticket);
  }
  const char *topic = text_format(arena, REPORT_TOPIC ".%" PRIu64, ticket->number);
  ticket->to_client = (Beat){link_subject(arena, ticket->order.client, REPORT_TOPIC),
                             .reply = link_subject(arena, worker->info.id, topic)};
  pulse_add(worker->pulse, &ticket->to_broker);
  report(worker, ticket, REPORT_HOLDING, (Body){.bytes = str_of("")});
}

void tickets_take_answer(Worker *worker, const Letter *letter) {
  const char *dot = strchr(letter->topic, '.');
  uint64_t number = dot ? strtoull(dot + 1, NULL, 10) : 0;
  Ticket *ticket = worker->tickets;
  while (ticket && ticket->number != number) ticket = ticket->next;
  if (!ticket) return;
  // Later on this may only mean that the client is slower to find a restarted broker.
  if (letter->status == STATUS_NO_LISTENER && ticket->stage == TICKET_ASKING)
    return drop(worker, ticket);
  Answer answer;
  Error ignored;
  if (!answer_decode(&answer, letter->body, &ignored)) return;
  ticket->heard = link_clock(worker->link);
  if (answer.kind == ANSWER_DROP) return drop(worker, ticket);
  if (ticket->stage != TICKET_ASKING || answer.step != ticket->step) return;
  ticket->stage = TICKET_CLEARED;
  ticket->alone = answer.kind == ANSWER_ALONE;
}

void tickets_expire(Worker *worker) {
  for (Ticket *ticket = worker->tickets, *next; ticket; ticket = next) {
    next = ticket->next;
    int beats = BEATS_PER_LEASE * (ticket->stage < TICKET_RUNNING ? 1 : LEASES_OF_GRACE);
    if (link_clock(worker->link) - ticket->heard <= beats * worker->info.beat) continue;
    give_notice(worker, ticket);
    drop(worker, ticket);
  }
}

void ticket_lack(Worker *worker, Ticket *ticket, BlobName name, const Error *why) {
  if (why->kind == ERROR_INTERRUPTED) return;
  ticket->misses += link_is_up(worker->link);
  if (ticket->misses == MAX_MISSES) return ticket_fail(worker, ticket, why);
  ticket->stage = TICKET_ASKING;
  report(worker, ticket, REPORT_LACKING, (Body){str_of(""), name});
}

static bool store_if_large(Body *body, Link *link, Error *err) {
  Str bytes = body->bytes;
  if (bytes.size <= INLINE_LIMIT) return true;
  *body = (Body){str_of(""), blob_name(bytes)};
  return blob_put(link, body->stored, bytes, err);
}

void ticket_finish(Worker *worker, Ticket *ticket, const Outcome *outcome) {
  if (ticket->unwanted) return end(worker, ticket, ORDER_TAKEN);
  Body body = {.bytes = outcome_encode(&ticket->arena, outcome)};
  Outcome failure = {.failed = true};
  if (!store_if_large(&body, worker->link, &failure.error)) {
    if (!link_is_up(worker->link) || failure.error.kind == ERROR_INTERRUPTED)
      return ticket_hand_back(worker, ticket);
    body = (Body){.bytes = outcome_encode(&ticket->arena, &failure)};
  }
  ticket->stage = TICKET_DONE;
  report(worker, ticket, REPORT_DONE, body);
}

void ticket_fail(Worker *worker, Ticket *ticket, const Error *why) {
  queue_tell(&worker->config->queue, "%s failed: %s", ticket->title ? ticket->title : "a job",
             why->message);
  ticket_finish(worker, ticket, &(Outcome){.failed = true, .error = *why});
}
