// measure.h: a time on a GPU: the median of samples, taken until it is steady. Kernels, cuBLAS and
// PyTorch are all sampled here.
#pragma once

#include "eval/device/gpu_ops.h"
#include "eval/judge/kernel_run.h"

typedef struct {
  CacheState cache;
  KernelRun *rival; // if not NULL, another kernel that is timed in turn with this one
} GpuSetup;

typedef struct {
  double time_us;
  double noise; // how far the time may be off, as a share of it
  Sampling sampling;
  double library_share;
  const char *disturbance; // why most samples may be too long, or NULL
  double rival_us;         // or 0
} Measurement;

// Every run is checked, unless it is to be `quick`, which also takes the fewest samples.
bool measure_kernel(Measurement *out, KernelRun *run, const Workload *workload, bool quick,
                    GpuSetup setup, Error *err);

// Samples the runs that `take` makes.
bool measure_calls(Measurement *out, bool (*take)(GpuTiming *out, void *context, Error *err),
                   void *context, Error *err);

// The warning for a measurement that has a disturbance.
const char *measurement_warning(Arena *arena, const Measurement *measurement,
                                const Problem *problem, const Workload *workload);
