// worker_state.h: what the parts of a worker share. worker.c has the loop, intake.c pulls jobs,
// worker_jobs.c talks to their clients, and dispatch.c runs them.
#pragma once

#include "eval/pool/nats/heartbeat.h"
#include "eval/pool/nats/problem_cache.h"
#include "eval/pool/nats/streams.h"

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
  JobMessage order;
  WorkerJobState stage;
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
  bool doubted;    // a job has failed on it: opening it again tells whether the device still works
  ProblemCache problems;
} Worker;
