// tensor.h: the part of body.h that stands for the tensor cores.
#pragma once

#include "eval/device/sim/lanes/groups.h"

typedef float EightFloats __attribute__((vector_size(32), aligned(4), may_alias));

// As words, a tile is two matrices of 4 × 4 pairs: its even lines, and its odd ones.
static void load_tile(Row *out, const uint8_t *base, const uint32_t *offsets, bool transposed) {
  Eight lines[4];
  for (size_t i = 0; i < 4; i++)
    load_halves(&lines[i], base + offsets[2 * i], base + offsets[2 * i + 1]);
  if (transposed) transpose_fours(lines);
  for (size_t i = 0; transposed && i < 4; i++) {
    Eight others = PICK(lines[i], lines[i], 4, 5, 6, 7, 0, 1, 2, 3);
    lines[i] = PICK((lines[i] & 0xFFFF) | others << 16, (lines[i] & 0xFFFF0000) | others >> 16, 0,
                    1, 2, 3, 12, 13, 14, 15);
  }
  for (size_t i = 0; i < 4; i++) GROUP(out, 8 * i) = lines[i];
}

static void widen_pairs(Row out[2], const Row *pairs, bool bfloat) {
#ifdef __F16C__
  for (size_t i = 0; !bfloat && i < LANES; i += 8) {
    const __m128i *in = (const __m128i *)&pairs->lane[i];
    Eight first = (Eight)_mm256_cvtph_ps(_mm_loadu_si128(in));
    Eight second = (Eight)_mm256_cvtph_ps(_mm_loadu_si128(in + 1));
    GROUP(out, i) = PICK(first, second, 0, 2, 4, 6, 8, 10, 12, 14);
    GROUP(out + 1, i) = PICK(first, second, 1, 3, 5, 7, 9, 11, 13, 15);
  }
#else
  for (size_t i = 0; !bfloat && i < LANES; i++) {
    out[0].lane[i] = float_bits(widen_half(pairs->lane[i]));
    out[1].lane[i] = float_bits(widen_half(pairs->lane[i] >> 16));
  }
#endif
  for (size_t i = 0; bfloat && i < LANES; i += 8) {
    GROUP(out, i) = GROUP(pairs, i) << 16;
    GROUP(out + 1, i) = GROUP(pairs, i) & 0xFFFF0000;
  }
}

static inline void add_products(EightFloats *sums, const EightFloats *a, const EightFloats *b) {
#ifdef __FMA__
  *sums = _mm256_fmadd_ps(*a, *b, *sums);
#else
  for (size_t i = 0; i < 8; i++) (*sums)[i] = fmaf((*a)[i], (*b)[i], (*sums)[i]);
#endif
}

// A term of each of a group's two lines, times the even columns and the odd.
#define ADD_TERM(q)                                                                                \
  for (size_t i = 0; i < 4; i++) {                                                                 \
    EightFloats lines = (EightFloats)GROUP(&a[step], 8 * i);                                       \
    lines = PICK(lines, lines, q, q, q, q, 4 + (q), 4 + (q), 4 + (q), 4 + (q));                    \
    for (size_t odd = 0; odd < 2; odd++)                                                           \
      add_products(&sums[odd][i], &lines, &columns[step][q][odd]);                                 \
  }

static inline void multiply_tile(Row *out, const Row *const *addends, const Row *a,
                                 EightFloats (*columns)[4][2], size_t depth) {
  EightFloats sums[2][4] = {0};
  for (size_t step = 0; step < depth; step++) {
    ADD_TERM(0)
    ADD_TERM(1)
    ADD_TERM(2)
    ADD_TERM(3)
  }
  for (size_t odd = 0; odd < 2; odd++)
    for (size_t i = 0; i < 4; i++)
      GROUP(&out[odd], 8 * i) = (Eight)(sums[odd][i] + (EightFloats)GROUP(addends[odd], 8 * i));
}

static void multiply(Row *out, const Row *const *addends, const Row *a, const Row *b, size_t tiles,
                     size_t depth) {
  EightFloats columns[MAX_PRODUCT_DEPTH][4][2];
  for (size_t step = 0; step < depth; step++) {
    Eight terms[4];
    for (size_t i = 0; i < 4; i++) terms[i] = GROUP(&b[step], 8 * i);
    transpose_fours(terms);
    for (size_t q = 0; q < 4; q++) {
      columns[step][q][0] = (EightFloats)PICK(terms[q], terms[q], 0, 1, 2, 3, 0, 1, 2, 3);
      columns[step][q][1] = (EightFloats)PICK(terms[q], terms[q], 4, 5, 6, 7, 4, 5, 6, 7);
    }
  }
  for (size_t tile = 0; tile < tiles; tile++)
    multiply_tile(out + 2 * tile, addends + 2 * tile, a + tile * depth, columns, depth);
}
