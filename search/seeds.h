// seeds.h: every random choice of a run follows from its one seed.
#pragma once

#include "base/rng.h"

typedef enum {
  SEED_JUDGE,   // the same for every candidate, so that runners keep the reference's answers
  SEED_CONFIRM, // by candidate
  SEED_TUNE,    // by candidate
  SEED_REQUEST  // by request
} SeedUse;

static inline uint64_t seed_for(uint64_t run_seed, SeedUse use, int64_t index) {
  return rng_at(rng_at(run_seed, use), (uint64_t)index);
}
