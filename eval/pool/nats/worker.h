// worker.h: serves a pool of this machine to the clients of a queue.
#pragma once

#include "eval/pool/nats/queue.h"

#define DEFAULT_BEAT 2.0

typedef struct {
  QueueConfig queue; // its notices also get a line for each job
  PoolConfig pool;   // each job brings its own `no_screen`, `cache` and `includes`
  Pool *(*open_pool)(const PoolConfig *config, Error *err); // pool_open, or a stand-in
  const char *name;                                         // NULL for the host's
  double beat; // seconds between heartbeats, from LEAST_BEAT to MOST_BEAT
  bool allow_python;
} WorkerConfig;

// Returns true when a stop is asked for, as interrupt.h has it, once the jobs in hand are handed
// back. It outlasts any outage of the broker, but not a device that no longer opens.
bool worker_serve(const WorkerConfig *config, Error *err);
