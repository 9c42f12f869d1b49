// run.h: one run on the GPU, from setting the stage to the verdict and the time.
#pragma once

#include "eval/device/cuda/gpu.h"

// As DeviceOps says of `run`.
bool gpu_run(RunResult *out, Arena *arena, Gpu *gpu, const RunRequest *request, Error *err);
