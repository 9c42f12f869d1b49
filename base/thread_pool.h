// thread_pool.h: runs tasks on several threads, with the outcome of running them in order.
#pragma once

#include "base/error.h"

typedef struct {
  size_t count;
  bool (*run)(void *context, size_t task); // false ends the work
  // Whether `task` must wait for the tasks before it, of which those in `running` have not ended.
  // It may be NULL.
  bool (*must_wait)(void *context, size_t task, const bool *running);
  void *context;
} Tasks;

// Returns the first task that ended the work, or else their number. Later ones may have run too.
size_t thread_pool_run(const Tasks *tasks, int threads);
