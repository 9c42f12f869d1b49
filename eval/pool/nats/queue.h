// queue.h: a pool whose jobs go through NATS JetStream to workers on other machines.
// docs/clusters.md follows a job on its way.
#pragma once

#include "eval/pool/nats/worker_info.h"
#include "eval/pool/pool.h"

typedef struct {
  const char *url; // it may hold a secret: never show it
  // Seconds to wait for a missing broker or worker. With 0, one that was never there is an error
  // at once, and one that is lost after ten minutes.
  double wait;
  NoticeFunction *notice; // gets each line about an outage; may be NULL
  void *context;
} QueueConfig;

// `config->device` names a kind of chip, as kind.h says, and `config->runners` is the most jobs
// that are out at once. What concerns a machine, such as `unconfined`, is each worker's own choice.
Pool *queue_open(const QueueConfig *queue, const PoolConfig *config, Error *err);

// Those that answer, of any version, by kind and then by name. If none does, that is an error.
bool queue_list_workers(WorkerInfos *out, Arena *arena, const QueueConfig *queue, Error *err);

PRINTF(2) void queue_tell(const QueueConfig *queue, const char *format, ...);
