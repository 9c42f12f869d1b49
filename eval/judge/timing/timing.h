// timing.h: the times of a kernel's workloads: modelled from one full run, or measured.
//
// As in kernel_run.h, a rejection goes to the run's finding.
#pragma once

#include "eval/judge/timing/measure.h"

typedef struct {
  double time_us;
  // On the simulator:
  SimResult model;
  bool sampled;   // the outputs were compared at a sample of their elements
  bool estimated; // only some blocks ran, and no value was compared
  // On a GPU:
  Measurement measurement;
} Timing;

typedef enum {
  TIME_VERIFIED, // every run that is timed is checked
  TIME_BASELINE, // as TIME_VERIFIED, but the simulator estimates a costly workload
  TIME_QUICKLY,  // unchecked, from a few samples or a few blocks
} TimingMode;

// An array with a Timing for each of the problem's workloads; NULL if that fails. `gpu` counts only
// on a GPU.
Timing *time_workloads(KernelRun *run, TimingMode mode, GpuSetup gpu, Error *err);

// One workload, in the run's own buffers.
bool time_workload(Timing *out, KernelRun *run, TestCase *test_case, TimingMode mode, GpuSetup gpu,
                   Error *err);

// On the simulator, from sampled blocks alone. The time is 0 if those cost more than `budget`.
bool estimate_workload(Timing *out, KernelRun *run, const TestCase *test_case, uint64_t budget,
                       Error *err);
