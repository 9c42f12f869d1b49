// client.h: offers jobs to a queue's workers, and follows each until its result has come.
#pragma once

#include "eval/pool/nats/roster.h"
#include "eval/pool/nats/streams.h"
#include "eval/pool/parcel.h"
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
} Cargo;

// A job, from pool_submit to pool_collect. Its times are by link_clock, unless they say otherwise.
typedef struct Errand {
  Arena arena;
  struct Errand *next;
  uint64_t number;
  void *tag;
  JobKind kind;
  const char *kernel; // its name
  bool dump, python;
  Parcel *parcel; // whose label is a Cargo
  Cargo job;      // if it is too large for the order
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
} Errand;

// The workers that can take the jobs of one lane.
typedef struct {
  Lane lane;
  int slots;
  double beat;         // the longest of theirs
  bool met;            // there has been one
  bool missed;         // a job has waited for one since there last was
  double missed_since; // by link_clock
} Crew;

typedef struct {
  Pool base;
  QueueConfig config;
  Link *link;
  Roster roster;
  double counted; // the roster's `changed` that the crews are of
  DeviceInfo kind;
  Crew crews[2]; // without Python, and with it
  int most_jobs; // or 0
  PoolSetup setup;
  Cargo headers;
  Parcels parcels;
  Errand *errands, **last; // in the order of their submission
  uint64_t numbers;
  double looked;        // when pool_collect was last called, by clock_now
  bool settled;         // nothing is left to do until a letter comes or time passes
  const char *receipts; // the subject of RECEIPT_TOPIC
  double next_repair;
  int refusals; // of offers, in a row
  Error refusal;
} Client;

extern const PoolOps client_ops;

// Brings the crews, and the pool's capacity, up to date with the roster.
void client_count_crews(Client *client);
