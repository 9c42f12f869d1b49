// tensor.h: the part of body.h that stands for the tensor cores.
#pragma once

#include "eval/device/sim/lanes/vectors.h"

INLINE void load_tile(Row *out, const uint8_t *base, const uint32_t *offsets, bool transposed) {
  Vector lines[LANES / WIDTH];
  FOR_VECTORS (i) lines[i / WIDTH] = load_quads(base, offsets + i / 4, 1);
#ifdef __AVX512F__
  FOR_VECTORS (i) {
    Vector lanes = LANE_NUMBERS + (uint32_t)i, low = lanes % 4 * 16 + lanes / 4;
    __m512i halves = (__m512i)(low | (low + 8) << 16);
    if (transposed)
      VECTOR(out, i) =
          (Vector)_mm512_permutex2var_epi16((__m512i)lines[0], halves, (__m512i)lines[1]);
    else
      VECTOR(out, i) = lines[i / WIDTH];
  }
#else
  // As words, a tile is two matrices of 4 × 4 pairs: its even lines, and its odd ones.
  if (transposed) transpose_quads(lines);
  FOR_VECTORS (i) {
    Vector own = lines[i / WIDTH], others = PICK(own, own, 4, 5, 6, 7, 0, 1, 2, 3);
    Vector low = (own & 0xFFFF) | others << 16, high = (own & 0xFFFF0000) | others >> 16;
    if (transposed) own = PICK(low, high, 0, 1, 2, 3, 12, 13, 14, 15);
    VECTOR(out, i) = own;
  }
#endif
}

// The halves in the low 16 bits of each lane.
INLINE FloatVector widen_halves(Vector halves) {
#if defined(__AVX512F__)
  return _mm512_cvtph_ps(_mm512_cvtepi32_epi16((__m512i)halves));
#elif defined(__F16C__)
  __m256i low = (__m256i)(halves & 0xFFFF);
  return _mm256_cvtph_ps(
      _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
#else
  FloatVector floats;
  for (size_t i = 0; i < WIDTH; i++) floats[i] = widen_half(halves[i]);
  return floats;
#endif
}

// The `which`th element of each lane's register.
INLINE FloatVector widen_factors(Vector registers, Type type, size_t which) {
  if (type == TYPE_F16) return widen_halves(registers >> 16 * which);
  if (type == TYPE_BF16 && !which) return (FloatVector)(registers << 16);
  return (FloatVector)(registers & (type == TYPE_BF16 ? 0xFFFF0000 : 0xFFFFE000));
}

INLINE FloatVector fused(FloatVector a, FloatVector b, FloatVector sums) {
#if defined(__AVX512F__)
  return _mm512_fmadd_ps(a, b, sums);
#elif defined(__FMA__)
  return _mm256_fmadd_ps(a, b, sums);
#else
  for (size_t i = 0; i < WIDTH; i++) sums[i] = fmaf(a[i], b[i], sums[i]);
  return sums;
#endif
}

// Reorders a register of B so that quad 2t + odd has term t of the even or the odd columns.
INLINE void sort_by_terms(Vector *out, const Row *b) {
#ifdef __AVX512F__
  FOR_VECTORS (i) {
    Vector places = LANE_NUMBERS + (uint32_t)i;
    out[i / WIDTH] = pick_from_row(b, places % 4 * 8 + (places & 4) + places / 8);
  }
#else
  FOR_VECTORS (i) out[i / WIDTH] = VECTOR(b, i);
  transpose_quads(out);
#endif
}

INLINE FloatVector repeat_quad(const uint32_t *quad) {
#if defined(__AVX512F__)
  return _mm512_broadcast_f32x4(_mm_loadu_ps((const float *)quad));
#elif defined(__AVX2__)
  return _mm256_broadcast_ps((const __m128 *)quad);
#else
  return (FloatVector)load_quads((const uint8_t *)quad, &(uint32_t){0}, 0);
#endif
}

#define FIRST_OF(q) q, q, q, q
#define SECOND_OF(q) FIRST_OF((q) + 1)
#define THIRD_OF(q) FIRST_OF((q) + 2)
#define FOURTH_OF(q) FIRST_OF((q) + 3)

// Four lanes share a line of A, and each has one term of it.
#define ADD_TERM(term, OF)                                                                         \
  UNROLLED for (size_t v = 0; v < count; v++) UNROLLED for (size_t i = 0; i < 2 * columns; i++)    \
      sums[v][i] = fused(PICK(lines[v], lines[v], EACH_QUAD(OF)),                                  \
                         repeat_quad(&terms[i / 2].lane[8 * (term) + i % 2 * 4]), sums[v][i]);

// Works out `count` vectors of lines from the tile `tile` on, in one or two columns of tiles. It
// takes eight sums at once to keep the host's multipliers busy. `terms` has those columns of B in
// turn, widened and sorted.
INLINE void multiply_lines(Row *rows, const TileGemm *gemm, Type type, const Row *terms,
                           size_t column, size_t columns, size_t tile, size_t count) {
  enum { PER_ROW = LANES / WIDTH };
  size_t packing = type == TYPE_TF32 ? 1 : 2, tiles = gemm->tiles;
  FloatVector sums[4][4] = {0}, lines[4];
  for (const uint32_t *a = gemm->a + tile, *end = a + gemm->depth * tiles; a < end; a += tiles)
    UNROLLED for (size_t which = 0; which < packing; which++, terms += columns) {
      UNROLLED for (size_t v = 0; v < count; v++) lines[v] =
          widen_factors(VECTOR(&rows[a[v / PER_ROW]], v % PER_ROW * WIDTH), type, which);
      ADD_TERM(0, FIRST_OF)
      ADD_TERM(1, SECOND_OF)
      ADD_TERM(2, THIRD_OF)
      ADD_TERM(3, FOURTH_OF)
    }
  const uint32_t *c = gemm->c, *d = gemm->d;
  UNROLLED for (size_t v = 0; v < count; v += PER_ROW)
      UNROLLED for (size_t i = 0; i < 2 * columns; i++) {
    size_t index = 2 * ((column + i / 2) * tiles + tile + v / PER_ROW) + i % 2;
    Row *out = &rows[d[index]], *addend = &rows[c[index]];
    FOR_VECTORS (lane)
      VECTOR(out, lane) = (Vector)(sums[v + lane / WIDTH][i] + (FloatVector)VECTOR(addend, lane));
  }
}

INLINE void multiply_columns(Row *rows, const TileGemm *gemm, Type type, size_t column,
                             size_t columns) {
  _Alignas(64) Row terms[2 * MAX_GEMM_DEPTH];
  size_t packing = type == TYPE_TF32 ? 1 : 2, depth = gemm->depth, tile = 0,
         together = 4 * WIDTH / LANES;
  for (size_t step = 0; step < depth; step++) UNROLLED for (size_t j = 0; j < columns; j++) {
      Vector sorted[LANES / WIDTH];
      sort_by_terms(sorted, &rows[gemm->b[(column + j) * depth + step]]);
      UNROLLED for (size_t which = 0; which < packing; which++) FOR_VECTORS (i)
          VECTOR(&terms[(step * packing + which) * columns + j], i) =
              (Vector)widen_factors(sorted[i / WIDTH], type, which);
    }
  for (; tile + together <= gemm->tiles; tile += together)
    multiply_lines(rows, gemm, type, terms, column, columns, tile, 4);
  if (together > 1 && tile < gemm->tiles)
    multiply_lines(rows, gemm, type, terms, column, columns, tile, 2);
}

// Only AVX-512 has the registers for two columns at once.
INLINE void multiply_typed(Row *rows, const TileGemm *gemm, Type type) {
  size_t column = 0;
  for (; WIDTH == 16 && column + 2 <= gemm->columns; column += 2)
    multiply_columns(rows, gemm, type, column, 2);
  for (; column < gemm->columns; column++) multiply_columns(rows, gemm, type, column, 1);
}

__attribute__((noinline)) static void multiply(Row *rows, const TileGemm *gemm) {
  if (gemm->type == TYPE_F16)
    multiply_typed(rows, gemm, TYPE_F16);
  else if (gemm->type == TYPE_BF16)
    multiply_typed(rows, gemm, TYPE_BF16);
  else
    multiply_typed(rows, gemm, TYPE_TF32);
}
