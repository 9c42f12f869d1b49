// run.h: one run on the GPU, from poisoning the outputs to the verdict and the time.
#pragma once

#include "eval/device/cuda/gpu.h"

// As DeviceOps says of `run`, and GpuOps of `time` and `profile`.
bool gpu_run(Finding *finding, Gpu *gpu, const RunRequest *request, Error *err);
bool gpu_time(GpuTiming *out, Arena *arena, Gpu *gpu, const RunRequest *request, CacheState cache,
              Error *err);
bool gpu_profile(GpuProfile *out, Arena *arena, Gpu *gpu, const RunRequest *request,
                 CacheState cache, Error *err);
