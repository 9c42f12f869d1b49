// dispatch.h: runs a worker's jobs in its pool, which is opened anew when a job needs another
// setup.
#pragma once

#include "eval/pool/nats/worker_state.h"

// Starts the jobs that can start, and finishes those that have run. False if the device is lost.
bool dispatch_advance(Worker *worker, Error *err);
void dispatch_close(Worker *worker);
