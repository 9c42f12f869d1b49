// tensor.h: work on every element of a tensor, by the harness's kernels. DeviceOps and GpuOps says
// what each does.
#pragma once

#include "eval/device/cuda/memory.h"

bool tensor_fill(Gpu *gpu, Memory *memory, const Fill *fill, Error *err);
bool tensor_compare(Agreement *out, Gpu *gpu, const Comparison *comparison, Error *err);
bool tensor_summarize(Magnitudes *out, Gpu *gpu, const Comparison *tensor, Error *err);
bool tensor_widen(Gpu *gpu, const Comparison *tensor, const Comparison *other, Error *err);
