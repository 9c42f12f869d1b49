// client.h: offers jobs to a queue's workers, and follows each until its result has come.
#pragma once

#include "eval/pool/encoded_problem.h"
#include "eval/pool/nats/roster.h"
#include "eval/pool/nats/streams.h"
#include "eval/pool/pool.h"

#define RECEIPT_TOPIC "receipt"

// A job that has lost so many workers is given up. On its last try it runs alone, so that it does
// not pay for a neighbour's fault.
enum { MAX_LOSSES = 3 };

// A blob, which is stored only when a worker lacks it.
typedef struct {
  Str bytes;
  BlobName name;
  double stored; // when it last was, by clock_now
} PendingBlob;

// A job, from pool_submit to pool_collect. Its times are by link_clock, unless they say otherwise.
typedef struct PendingJob {
  Arena arena;
  struct PendingJob *next;
  uint64_t number;
  void *tag;
  JobKind kind;
  const char *kernel; // its name
  bool dump, python;
  EncodedProblem *encoded; // whose label is a PendingBlob
  PendingBlob job;         // if it is too large for the job
  Str order;
  double next_offer;
  int losses;
  // These hold while a worker has it.
  bool held;
  Claim claim;
  char holder[64];
  uint64_t step;
  double lease_end;
  double cleared; // when the worker was last told to go on to a new step, by clock_now
} PendingJob;

// The workers that can take the jobs of one lane.
typedef struct {
  Lane lane;
  int slots;
  double beat;         // the longest of theirs
  bool met;            // there has been one
  bool missed;         // a job has waited for one since there last was
  double missed_since; // by link_clock
} WorkerGroup;

typedef struct {
  Pool base;
  QueueConfig config;
  Link *link;
  Roster roster;
  double counted; // the roster's `changed` that the worker groups are of
  DeviceInfo kind;
  WorkerGroup groups[2]; // without Python, and with it
  int most_jobs;         // or 0
  PoolSetup setup;
  PendingBlob headers;
  EncodedProblems problems;
  PendingJob *jobs, **last; // in the order of their submission
  uint64_t numbers;
  double looked;        // when pool_collect was last called, by clock_now
  bool settled;         // nothing is left to do until a message comes or time passes
  const char *receipts; // the subject of RECEIPT_TOPIC
  double next_repair;
  int refusals; // of offers, in a row
  Error refusal;
} QueueClient;

extern const PoolOps client_ops;

// Brings the worker groups, and the pool's capacity, up to date with the roster.
void client_count_groups(QueueClient *client);
