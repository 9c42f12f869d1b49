// vectors.h: the widest vector of the unit that the file is compiled for. A row is a few of them.
//
// Rows are always written and read in whole vectors: a load of a vector that was stored in smaller
// pieces has to wait for the cache.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "eval/device/sim/lanes/lanes.h"
#include "eval/device/sim/lanes/scalar.h"

#define INLINE __attribute__((always_inline)) static inline

// EACH_QUAD lists M of the first lane of each 16 bytes of a vector.
#ifdef __AVX512F__
#define WIDTH 16
#define EACH_QUAD(M) M(0), M(4), M(8), M(12)
#else
#define WIDTH 8
#define EACH_QUAD(M) M(0), M(4)
#endif

enum { QUADS = WIDTH / 4 };

typedef uint32_t Vector __attribute__((vector_size(4 * WIDTH), aligned(1), may_alias));
typedef int32_t SignedVector __attribute__((vector_size(4 * WIDTH), aligned(1), may_alias));
typedef float FloatVector __attribute__((vector_size(4 * WIDTH), aligned(1), may_alias));

#define UNROLLED _Pragma("GCC unroll 8")
#define FOR_VECTORS(first) UNROLLED for (size_t first = 0; (first) < LANES; (first) += WIDTH)
#define VECTOR(row, first) (*(Vector *)&(row)->lane[first])
#define PICK __builtin_shufflevector

#define COUNTING(first) first, (first) + 1, (first) + 2, (first) + 3
#define LANE_NUMBERS ((Vector){EACH_QUAD(COUNTING)})

// `a` in the lanes whose bits are set, and `b` in the others.
INLINE Vector choose(uint32_t bits, Vector a, Vector b) {
#ifdef __AVX512F__
  return (Vector)_mm512_mask_mov_epi32((__m512i)b, bits, (__m512i)a);
#else
  Vector chosen = (Vector)((1U << LANE_NUMBERS & bits) != 0);
  return (a & chosen) | (b & ~chosen);
#endif
}

// A bit for each lane that is not zero.
INLINE uint32_t nonzero_lanes(Vector vector) {
#if defined(__AVX512F__)
  return _mm512_test_epi32_mask((__m512i)vector, (__m512i)vector);
#elif defined(__AVX2__)
  return _mm256_movemask_ps((__m256)(vector == 0)) ^ 0xFF;
#else
  uint32_t bits = 0;
  for (int i = 0; i < WIDTH; i++) bits |= (uint32_t)(vector[i] != 0) << i;
  return bits;
#endif
}

// Lanes of two vectors, by indices below twice the width.
INLINE Vector pick_from_two(Vector low, Vector high, Vector indices) {
#if defined(__AVX512F__)
  return (Vector)_mm512_permutex2var_epi32((__m512i)low, (__m512i)indices, (__m512i)high);
#elif defined(__AVX2__)
  return (Vector)_mm256_blendv_ps(_mm256_permutevar8x32_ps((__m256)low, (__m256i)indices),
                                  _mm256_permutevar8x32_ps((__m256)high, (__m256i)indices),
                                  (__m256)(indices << 28));
#else
  Vector picked;
  for (int i = 0; i < WIDTH; i++) picked[i] = (indices[i] & WIDTH ? high : low)[indices[i] % WIDTH];
  return picked;
#endif
}

INLINE Vector pick_from_row(const Row *row, Vector lanes) {
  Vector picked = pick_from_two(VECTOR(row, 0), VECTOR(row, WIDTH), lanes);
#if WIDTH == 8
  Vector high = (Vector)((lanes & 16) != 0);
  picked = (picked & ~high) | (pick_from_two(VECTOR(row, 16), VECTOR(row, 24), lanes) & high);
#endif
  return picked;
}

// Reads only the words whose bits are set.
INLINE Vector load_words(const uint8_t *memory, uint32_t bits) {
#if defined(__AVX512F__)
  return (Vector)_mm512_maskz_loadu_epi32(bits, memory);
#elif defined(__AVX2__)
  Vector signs = ((Vector){0} + bits) << (31 - LANE_NUMBERS);
  return (Vector)_mm256_maskload_epi32((const int *)memory, (__m256i)signs);
#else
  uint32_t words[WIDTH] = {0};
  FOR_LANES (i, bits & 0xFF) memcpy(&words[i], memory + 4 * i, 4);
  return *(Vector *)words;
#endif
}

// Quad q comes from the 16 bytes at `offsets[q * stride]`.
INLINE Vector load_quads(const uint8_t *base, const uint32_t *offsets, size_t stride) {
#define QUAD(q) ((const void *)(base + offsets[(q)*stride]))
#if defined(__AVX512F__)
  __m512i quads = _mm512_castsi256_si512(_mm256_loadu2_m128i(QUAD(1), QUAD(0)));
  quads = _mm512_inserti32x4(quads, _mm_loadu_si128(QUAD(2)), 2);
  return (Vector)_mm512_inserti32x4(quads, _mm_loadu_si128(QUAD(3)), 3);
#elif defined(__AVX2__)
  return (Vector)_mm256_loadu2_m128i(QUAD(1), QUAD(0));
#else
  uint32_t words[WIDTH];
  for (size_t q = 0; q < QUADS; q++) memcpy(words + 4 * q, QUAD(q), 16);
  return *(Vector *)words;
#endif
}

// The first quads of the four vectors are one matrix, their second quads another, and so on.
INLINE void transpose_quads(Vector v[4]) {
#define LOW_WORDS(q) q, (q) + WIDTH, (q) + 1, (q) + 1 + WIDTH
#define HIGH_WORDS(q) LOW_WORDS((q) + 2)
#define LOW_PAIRS(q) q, (q) + 1, (q) + WIDTH, (q) + 1 + WIDTH
#define HIGH_PAIRS(q) LOW_PAIRS((q) + 2)
  Vector low01 = PICK(v[0], v[1], EACH_QUAD(LOW_WORDS));
  Vector high01 = PICK(v[0], v[1], EACH_QUAD(HIGH_WORDS));
  Vector low23 = PICK(v[2], v[3], EACH_QUAD(LOW_WORDS));
  Vector high23 = PICK(v[2], v[3], EACH_QUAD(HIGH_WORDS));
  v[0] = PICK(low01, low23, EACH_QUAD(LOW_PAIRS));
  v[1] = PICK(low01, low23, EACH_QUAD(HIGH_PAIRS));
  v[2] = PICK(high01, high23, EACH_QUAD(LOW_PAIRS));
  v[3] = PICK(high01, high23, EACH_QUAD(HIGH_PAIRS));
}
