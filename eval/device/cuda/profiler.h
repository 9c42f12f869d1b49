// profiler.h: hardware counters, from CUPTI's range profiler (CUDA 12.6.2 and later).
//
// A GPU counts few things at once, so the one kernel that is profiled is repeated:
//
//   profiler_open; do { reset the run; profiler_begin_pass; launch; profiler_end_pass } until done;
//   profiler_read; profiler_close
//
// Kernels cannot be traced meanwhile. An error here is a reason to do without counters, no more.
#pragma once

#include "eval/device/cuda/trace.h"
#include "eval/metrics.h"

typedef struct Profiler Profiler;

// It lives in the arena. `device` is the ordinal of the GPU whose context that is.
Profiler *profiler_open(Arena *arena, const Trace *trace, CUcontext context, int device,
                        Error *err);

// `profiler` may be NULL.
void profiler_close(Profiler *profiler);

bool profiler_begin_pass(Profiler *profiler, Error *err);
bool profiler_end_pass(bool *done, Profiler *profiler, Error *err);
bool profiler_read(Metrics *out, Profiler *profiler, Error *err);

// What Nsight Compute and CUPTI call it.
const char *profiler_metric_name(Metric metric);
