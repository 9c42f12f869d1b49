// tickets.h: the jobs that a worker holds, and its reports on them to their clients.
#pragma once

#include "eval/pool/nats/worker_state.h"

// Whether another order could start.
bool tickets_have_room(const Worker *worker);
void ticket_begin(Worker *worker, const Letter *order);
// For a letter whose topic starts with REPORT_TOPIC.
void tickets_take_answer(Worker *worker, const Letter *letter);
// Drops those whose clients are silent.
void tickets_expire(Worker *worker);
// Asks the client to store a blob that could not be fetched, for the reason `why`.
void ticket_lack(Worker *worker, Ticket *ticket, BlobName name, const Error *why);
// After each of these the ticket may be gone.
void ticket_finish(Worker *worker, Ticket *ticket, const Outcome *outcome);
void ticket_fail(Worker *worker, Ticket *ticket, const Error *why);
// A running one must not be left in an open pool.
void ticket_hand_back(Worker *worker, Ticket *ticket);
