// client.h: finds a queue's workers, and opens a Pool of those with one kind of chip.
#pragma once

#include "eval/pool/nats/queue.h"

// A job that has lost so many workers is given up. On its last try it runs alone, so that it does
// not pay for a neighbour's fault.
enum { MAX_LOSSES = 3 };

// `config->device` names a kind of chip, as kind.h says, and `config->runners` is the most jobs
// that are out at once. What concerns a machine, such as `unconfined`, is each worker's own choice.
Pool *queue_open(const QueueConfig *queue, const PoolConfig *config, Error *err);

// Those that answer, of any version, by kind and then by name. If none does, that is an error.
bool queue_list_workers(WorkerInfos *out, Arena *arena, const QueueConfig *queue, Error *err);
