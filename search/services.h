// services.h: the models and the judge, as runs see them. Any number of runs can share one.
//
// services_open gives the real ones. Tests and benchmarks put their own behind the same table.
#pragma once

#include "eval/pool/pool.h"
#include "search/llm/llm.h"

typedef struct Services Services;

// Who waits for one answer. It must stay where it is until it is called or cancelled. The answer
// lasts for the call alone.
typedef struct Waiter Waiter;
struct Waiter {
  void (*on_reply)(Waiter *waiter, const LlmReply *reply);
  void (*on_result)(Waiter *waiter, const JobResult *result);
};

typedef struct {
  // Both copy what they are given, and answer in a later `wait`. No request leaves before a `wait`,
  // so a run that saves before each `wait` has what it set aside on disk.
  void (*ask)(Services *services, const LlmRequest *request, Waiter *waiter);
  void (*judge)(Services *services, const Job *job, bool new_process, Waiter *waiter);
  // The waiter of a request to a model may get a last reply, LLM_CANCELLED, with the cost so far.
  void (*cancel)(Services *services, Waiter *waiter);

  // Waits for an answer, but not past `deadline` (of clock_now), and hands out all that have come.
  // False on Ctrl-C.
  bool (*wait)(Services *services, double deadline, Error *err);
} ServiceOps;

struct Services {
  const ServiceOps *ops;
  DeviceInfo device;
  int capacity; // how many jobs the judge runs at once; with a queue, it changes
};

// Borrows the pool, and opens a client for the models. `notice` may be NULL.
Services *services_open(Pool *pool, NoticeFunction *notice, void *context, Error *err);

// Close the runs first. NULL is fine.
void services_close(Services *services);
