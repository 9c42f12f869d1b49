// worker.h: serves a pool of this machine to the clients of a queue.
#pragma once

#include "eval/pool/nats/queue.h"

// Returns true when a stop is asked for, as interrupt.h has it, once the jobs in hand are handed
// back. It outlasts any outage of the broker, but not a device that no longer opens.
bool worker_serve(const WorkerConfig *config, Error *err);
