// gemm.h: cuBLAS's times on a GPU, for a problem that turns out to be a plain GEMM.
#pragma once

#include "eval/judge/timing/timing.h"

// `out` has a time for each workload. They stay 0 unless cuBLAS is there, and what it makes of the
// two inputs is the right answer.
bool gemm_times(double *out, TestSuite *suite, int compiler, CacheState cache, Error *err);
