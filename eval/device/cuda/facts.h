// facts.h: fills in the Chip of an open GPU.
#pragma once

#include "eval/device/cuda/gpu.h"

// From the device's attributes. The bandwidth is the nominal one, or 0 if they do not give it.
// Clocks that are locked, at `locked_mhz` if that is not 0, are part of its name.
bool facts_read(Gpu *gpu, int locked_mhz, Error *err);

// Replaces the bandwidth with the best that the harness's kernels reach, in a few milliseconds.
bool facts_measure_bandwidth(Gpu *gpu, Error *err);
