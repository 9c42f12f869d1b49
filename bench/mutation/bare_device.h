// bare_device.h: the simulator with no more checks than a GPU has under PyTorch.
//
// All buffers lie side by side in one large segment, as a caching allocator leaves them, so a stray
// access to global memory goes unnoticed. It looks for neither races nor garbage.
#pragma once

#include "eval/device/device.h"

Device *bare_open(const Chip *chip);
