// gemm.h: cuBLAS's time for a workload that turns out to be a plain matrix product.
#pragma once

#include "eval/judge/oracle.h"

// `*out` is 0 unless cuBLAS is there, and what it makes of the two inputs is the right answer.
bool gemm_time(double *out, Oracle *oracle, const Workload *workload, Error *err);
