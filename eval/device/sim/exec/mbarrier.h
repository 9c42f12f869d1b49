// mbarrier.h: barriers in shared memory, which count arrivals and the bytes of copies.
#pragma once

#include "eval/device/sim/exec/state.h"

// An mbarrier, by its offset in its block's shared memory, and the phase that it was in.
typedef struct {
  Block *block;
  uint32_t offset, phase;
} MbarrierRef;

bool execute_mbarrier(Warp *warp, const Op *op, uint32_t mask);

// Finds the one at a shared address.
bool mbarrier_find(MbarrierRef *out, Warp *warp, const Op *op, uint32_t address, uint32_t lane);

// Tells it that bytes have arrived.
void mbarrier_receive(Warp *warp, const MbarrierRef *receiver, uint32_t bytes);
