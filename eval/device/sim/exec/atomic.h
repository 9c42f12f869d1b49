// atomic.h: atomics, one lane after another.
#pragma once

#include "eval/device/sim/exec/access.h"

bool execute_atomic(Warp *warp, const Op *op, uint32_t mask);

// 0 for an unsigned type.
static inline uint64_t sign_bit(Type type) {
  return (uint64_t)type_infos[type].is_signed << (type_bits(type) - 1);
}

static inline uint64_t combine_integers(Atomic code, uint64_t sign, uint64_t old, uint64_t value,
                                        uint64_t swapped) {
  bool lower = (value ^ sign) < (old ^ sign);
  switch (code) {
  case ATOMIC_ADD: return old + value;
  case ATOMIC_MIN: return lower ? value : old;
  case ATOMIC_MAX: return lower ? old : value;
  case ATOMIC_AND: return old & value;
  case ATOMIC_OR: return old | value;
  case ATOMIC_XOR: return old ^ value;
  case ATOMIC_INC: return old >= value ? 0 : old + 1;
  case ATOMIC_DEC: return !old || old > value ? value : old - 1;
  case ATOMIC_EXCH: return value;
  default: return old == value ? swapped : old;
  }
}

// Combines each lane's part of the payload with what is in memory, element by element.
void atomic_reduce(const Request *request, LanePayload *payload, Atomic code, Type type);

// Applies the atomics that a forked launch has deferred, once its turn has come. False if it never
// will.
bool atomics_commit(Launch *launch);
