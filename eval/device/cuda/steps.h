// steps.h: puts a run's steps on the GPU. What the kernels do wrong goes into `finding`.
#pragma once

#include "eval/device/cuda/gpu.h"

// One at a time, so that a fault names its launch.
bool steps_run(Finding *finding, Gpu *gpu, const RunRequest *request, Error *err);

// Runs the library steps alone, which spoils what they write. The library then loads its kernels,
// which it should not do while a graph is captured. `kernels` gets how many each step has.
bool steps_count_kernels(size_t *kernels, Finding *finding, Gpu *gpu, const RunRequest *request,
                         Error *err);

// Times the steps as one graph, so that the GPU never waits for the host within it. Unless the
// finding says otherwise, `out` has a span for each kernel of each step, or a flaw.
bool steps_time(Timeline *out, Finding *finding, Arena *arena, Gpu *gpu, const RunRequest *request,
                const size_t *kernels, CacheState cache, Error *err);

// Queues work that leaves the L2 as it is if it is to be warm, and otherwise with clean lines of
// the workspace alone. The trace is emptied first, and that work adds exactly one kernel to it.
bool steps_set_cache(Gpu *gpu, CacheState cache, Error *err);
