// worker_jobs.h: the jobs that a worker holds, and its reports on them to their clients.
#pragma once

#include "eval/pool/nats/worker_state.h"

// Whether another job could start.
bool worker_jobs_have_room(const Worker *worker);
void worker_job_begin(Worker *worker, const LinkMessage *order);
// For a message whose topic starts with REPORT_TOPIC.
void worker_jobs_take_answer(Worker *worker, const LinkMessage *received);
// Drops those whose clients are silent.
void worker_jobs_expire(Worker *worker);
// Asks the client to store a blob that could not be fetched, for the reason `why`.
void worker_job_lack(Worker *worker, WorkerJob *held, BlobName name, const Error *why);
// After each of these the job may be gone.
void worker_job_finish(Worker *worker, WorkerJob *held, const RunnerReply *outcome);
void worker_job_fail(Worker *worker, WorkerJob *held, const Error *why);
// A running one must not be left in an open pool.
void worker_job_hand_back(Worker *worker, WorkerJob *held);
