// worker_jobs.h: the jobs that a worker holds, and its reports on them to their clients.
// worker.c pulls those jobs and runs them.
#pragma once

#include "eval/pool/nats/heartbeat.h"
#include "eval/pool/nats/streams.h"
#include "eval/pool/nats/wire.h"

typedef enum {
  WORKER_JOB_ASKING, // it waits for the client's answer
  WORKER_JOB_CLEARED,
  WORKER_JOB_RUNNING,
  WORKER_JOB_DONE, // it waits until the client has the result
} WorkerJobState;

// A job in a worker's hands.
typedef struct WorkerJob {
  Arena arena;
  struct WorkerJob *next;
  uint64_t number, step;
  JobMessage message;
  WorkerJobState state;
  bool alone;
  bool unwanted; // it runs, and ends when it has
  int misses;    // of blobs
  double heard;  // from the client, by link_clock
  const char *title;
  double started;
  HeartbeatMessage to_broker, to_client;
} WorkerJob;

// The pulls of one lane. One is out at a time.
typedef struct {
  Lane lane;
  const char *topic, *reply;
  bool prepared, pulling;
  double due; // by link_clock: when to give the pull up for lost, or to prepare again
} Intake;

typedef struct {
  Arena arena;
  const WorkerConfig *config;
  WorkerInfo info;
  Link *link;
  Heartbeat *heartbeat;
  VEC(Intake) intakes;
  WorkerJob *jobs; // the oldest first
  uint64_t numbers;
  bool stopping;
  Pool *pool;
  PoolSetup setup; // of the pool
  Arena headers;   // its folders
  bool suspect;    // a job has failed on it: opening it again tells whether the device still works
  struct CachedProblem *problems; // the last that was used is first
} Worker;

// Whether another job could start.
bool worker_jobs_have_room(const Worker *worker);
void worker_job_begin(Worker *worker, const LinkMessage *received);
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
