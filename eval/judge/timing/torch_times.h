// torch_times.h: the times of a baseline in PyTorch: measured on a GPU, or else modelled.
#pragma once

#include "eval/judge/timing/measure.h"

// Each array has a time for each workload, and is all 0 if that way of running could not be timed.
typedef struct {
  double *eager_us, *compiled_us;
} TorchTimes;

// A time that is missing gets a line in `warnings`.
bool torch_times(TorchTimes *out, Texts *warnings, Arena *arena, TestSuite *suite,
                 const ProblemFile *baseline, CacheState cache, Error *err);
