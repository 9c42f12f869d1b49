// gemm.h: cuBLAS's time for a workload that turns out to be a plain GEMM.
#pragma once

#include "eval/judge/timing/measure.h"

// `*out` is 0 unless cuBLAS is there, and what it makes of the two inputs is the right answer.
bool gemm_time(double *out, TestSuite *suite, const Workload *workload, CacheState cache,
               Error *err);
