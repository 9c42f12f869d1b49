// blas.h: cuBLAS's time for a GEMM, as a yardstick.
#pragma once

#include "eval/device/cuda/gpu.h"

// As GpuOps says of `time_gemm`.
bool blas_time_gemm(double *time_us, Gpu *gpu, const Gemm *gemm, CacheState cache, Error *err);
