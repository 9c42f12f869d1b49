// registers.h: writes to a warp's registers, with their shadows.
#pragma once

#include "eval/device/sim/exec/state.h"

// Gives the lanes of `mask` a value, and with `uninit`, which may be NULL, its shadow.
void warp_write(Warp *warp, Ref value, const Row *rows, const Row *uninit, UninitOrigin origin,
                uint32_t mask);
void warp_write_all(Warp *warp, Ref value, uint64_t bits, uint32_t mask);
