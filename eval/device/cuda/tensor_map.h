// tensor_map.h: the descriptor that the Tensor Memory Accelerator reads.
#pragma once

#include "eval/device/cuda/driver.h"
#include "eval/device/device.h"

// `*out` is a CUtensorMap in the arena. What a box takes from outside the tensor reads as zeros.
CUresult tensor_map_encode(void **out, Arena *arena, const Driver *driver, const TensorMap *map);
