// rig.h: a real broker, workers whose device only waits, and clients. All end with the test.
#pragma once

#include "eval/pool/nats/client.h"
#include "tests/doubles/queue/cluster.h"
#include "tests/support/test.h"

// With the first a death is noticed in a second. With the second no stall of a loaded machine is
// taken for one.
#define QUICK_BEAT 0.2
#define CALM_BEAT 2.0

#define STARTED ": started"

typedef struct {
  Broker broker;
  QueueConfig queue;
  Buffer notices; // of its clients
} Rig;

Rig *rig_start(const char *broker_config);

// A field that is left out gets a usual value. It returns once the worker is ready.
Daemon *rig_hire(Rig *rig, Waiting waiting);
#define HIRE(rig, ...) rig_hire(rig, (Waiting){__VA_ARGS__})

// NULL, with `test_error`, if it does not open.
Pool *rig_try_client(Rig *rig, PoolConfig config);
Pool *rig_client(Rig *rig);

const Problem *small_problem(void);
// The same with one more file.
const Problem *problem_with(const char *name, const char *text);

// Of the small problem.
void submit(Pool *pool, const char *source, void *tag);
JobResult next_result(Pool *pool);
// Fails the test if the job failed.
JobResult next_success(Pool *pool);

// Keeps the client going, with no job ending, until the worker's log has the words so often.
void attend_until(Pool *pool, const Daemon *worker, const char *words, int count);
// The same until the clients' notices have them.
void attend_until_told(Pool *pool, Rig *rig, const char *words);

// A job with this source runs until open_gate.
const char *gated_source(void);
void open_gate(const char *source);
