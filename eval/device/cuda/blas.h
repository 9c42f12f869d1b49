// blas.h: cuBLAS's time for a matrix product, as a yardstick.
#pragma once

#include "eval/device/cuda/gpu.h"

// As DeviceOps says of `multiply`.
bool blas_multiply(double *time_us, Gpu *gpu, const Gemm *product, bool warm_cache, Error *err);
