// groups.h: eight lanes as one vector, for whatever unit the file is compiled for.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "eval/device/sim/lanes/lanes.h"
#include "eval/device/sim/lanes/scalar.h"

typedef uint32_t Four __attribute__((vector_size(16), aligned(4), may_alias));
typedef uint32_t Eight __attribute__((vector_size(32), aligned(4), may_alias));

#define GROUP(row, first) (*(Eight *)&(row)->lane[first])
#define LANE_BITS ((Eight){1, 2, 4, 8, 16, 32, 64, 128})
#define CHOSEN(mask, first) ((Eight)((LANE_BITS & (mask) >> (first)) == LANE_BITS))
#define PICK __builtin_shufflevector

static inline uint32_t zeros_in(const Eight *group) {
#ifdef __AVX2__
  return _mm256_movemask_ps((__m256)(*group == 0));
#else
  uint32_t mask = 0;
  for (int i = 0; i < 8; i++) mask |= (uint32_t) !(*group)[i] << i;
  return mask;
#endif
}

// Each half from 16 bytes of its own. Whole vectors matter: a load of one that was stored in halves
// has to wait for the cache.
static inline void load_halves(Eight *out, const void *low, const void *high) {
#ifdef __AVX2__
  *out = (Eight)_mm256_loadu2_m128i(high, low);
#else
  memcpy(out, low, sizeof(Four));
  memcpy((Four *)out + 1, high, sizeof(Four));
#endif
}

static inline void pick_lanes(Eight *out, const Row *row, const Eight *lanes) {
#ifdef __AVX2__
  Eight picked = {0};
  for (uint32_t i = 0; i < LANES; i += 8)
    picked |= (Eight)_mm256_permutevar8x32_epi32((__m256i)GROUP(row, i), (__m256i)*lanes) &
              (Eight)((*lanes & 24) == i);
  *out = picked;
#else
  for (size_t i = 0; i < 8; i++) (*out)[i] = row->lane[(*lanes)[i]];
#endif
}

// The four vectors' low halves as one matrix, and their high halves as another.
static inline void transpose_fours(Eight v[4]) {
  Eight low01 = PICK(v[0], v[1], 0, 8, 1, 9, 4, 12, 5, 13);
  Eight high01 = PICK(v[0], v[1], 2, 10, 3, 11, 6, 14, 7, 15);
  Eight low23 = PICK(v[2], v[3], 0, 8, 1, 9, 4, 12, 5, 13);
  Eight high23 = PICK(v[2], v[3], 2, 10, 3, 11, 6, 14, 7, 15);
  v[0] = PICK(low01, low23, 0, 1, 8, 9, 4, 5, 12, 13);
  v[1] = PICK(low01, low23, 2, 3, 10, 11, 6, 7, 14, 15);
  v[2] = PICK(high01, high23, 0, 1, 8, 9, 4, 5, 12, 13);
  v[3] = PICK(high01, high23, 2, 3, 10, 11, 6, 7, 14, 15);
}
