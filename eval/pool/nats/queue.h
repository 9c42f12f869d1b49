// queue.h: the settings of a queue, whose jobs go through NATS JetStream to other machines.
// docs/clusters.md follows a job on its way.
#pragma once

#include "eval/pool/nats/wire.h"
#include "eval/pool/pool.h"

typedef struct {
  const char *url; // it may hold a secret: never show it
  // Seconds to wait for a missing broker or worker. With 0, one that was never there is an error
  // at once, and one that is lost after ten minutes.
  double wait;
  NoticeFunction *notice; // gets each line about an outage; may be NULL
  void *context;
  bool trusted_network; // a broker on another machine needs neither TLS nor credentials
} QueueConfig;

#define DEFAULT_BEAT 2.0

typedef struct {
  QueueConfig queue; // its notices also get a line for each job
  PoolConfig pool;   // each job brings its own `no_screen`, `cache` and `includes`
  Pool *(*open_pool)(const PoolConfig *config, Error *err); // pool_open, or a stand-in
  const char *name;                                         // NULL for the host's
  double beat; // seconds between heartbeats, from LEAST_BEAT to MOST_BEAT
  bool allow_python;
} WorkerConfig;

// Gives the config's `notice` a line.
PRINTF(2) void queue_tell(const QueueConfig *queue, const char *format, ...);
