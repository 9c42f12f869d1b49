// atomic.h: atomics, one lane after another.
#pragma once

#include "eval/device/sim/exec/access.h"

bool execute_atomic(Warp *warp, const Op *op, uint32_t mask);

// atomic.c
uint64_t atomic_combine(Atomic code, Type type, uint64_t old, uint64_t value, uint64_t swapped);

// Combines each lane's part of the parcel with what is in memory, element by element.
void atomic_reduce(const Request *request, Parcel *parcel, Atomic code, Type type);
