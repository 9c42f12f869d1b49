// steps.h: puts a run's steps on the GPU. What the kernels do wrong goes into `finding`.
#pragma once

#include "eval/device/cuda/gpu.h"

// One at a time, so that a fault names its launch.
bool steps_run(Finding *finding, Gpu *gpu, const RunRequest *request, Error *err);

typedef struct {
  CUresult (*queue)(void *context); // puts the work on the GPU's stream
  void *context;
  const size_t *kernels; // how many it has then queued; NULL if that is not known
  CacheState cache;
  double seconds_limit;
} TimedWork;

// Times work as one graph, so that the GPU never waits for the host within it. Unless `*result`
// says that the work failed, `out` has a span for each of its kernels, or a flaw.
bool time_as_graph(Timeline *out, CUresult *result, Arena *arena, Gpu *gpu, const TimedWork *work,
                   Error *err);

// Times the steps in that way. Unless the finding says otherwise, `out` has a span for each kernel
// of each step, or a flaw.
bool steps_time(Timeline *out, Finding *finding, Arena *arena, Gpu *gpu, const RunRequest *request,
                CacheState cache, Error *err);

// Queues work that leaves the L2 as it is if it is to be warm, and otherwise with clean lines of
// the workspace alone. The trace is emptied first, and that work adds exactly one kernel to it.
bool steps_set_cache(Gpu *gpu, CacheState cache, Error *err);
