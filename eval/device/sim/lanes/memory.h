// memory.h: the part of body.h that deals with addresses, and moves data to and from rows.
#pragma once

#include "eval/device/sim/lanes/vectors.h"

typedef uint8_t ByteVector __attribute__((vector_size(WIDTH), aligned(1), may_alias));
typedef uint16_t HalfVector __attribute__((vector_size(2 * WIDTH), aligned(1), may_alias));

INLINE bool lies_at(const Row *low, const Row *high, const Row *offsets, uint32_t base,
                    uint32_t top, uint32_t mask) {
  uint32_t off = 0;
  FOR_VECTORS (i) {
    Vector own = VECTOR(low, i) ^ (VECTOR(offsets, i) + base);
    if (high) own |= VECTOR(high, i) ^ top;
    off |= nonzero_lanes(own) << i;
  }
  return !(off & mask);
}

static bool space_out(Spacing *out, const Row *low, const Row *high, uint32_t mask) {
  Row *offsets = &out->offsets;
  uint32_t least = UINT32_MAX, bits = 0, hash = 0, highest = 0, banks = 0, descents = 0;
  FOR_VECTORS (i) VECTOR(offsets, i) = choose(mask >> i, VECTOR(low, i), ~(Vector){0});
  for (size_t i = 0; i < LANES; i++) least = MIN(least, offsets->lane[i]);
  FOR_VECTORS (i) VECTOR(offsets, i) = choose(mask >> i, VECTOR(low, i) - least, (Vector){0});
  for (uint32_t i = 0; i < LANES; i++) {
    bits |= offsets->lane[i];
    highest = MAX(highest, offsets->lane[i]);
    banks |= 1U << offsets->lane[i] / 4 % 32;
    hash += (offsets->lane[i] ^ offsets->lane[i] >> 7) * (2 * i * i * i + 1);
  }
  out->offset_bits = bits;
  FOR_VECTORS (i) {
    Vector before = pick_from_row(offsets, LANE_NUMBERS + (uint32_t)i - 1);
    descents |= nonzero_lanes((Vector)((SignedVector)before > (SignedVector)VECTOR(offsets, i)))
                << i;
  }
  out->hash = hash;
  out->highest = highest;
  out->ascends = !(mask & (mask + 1)) && !(descents & mask & ~1U);
  out->has_own_banks = lane_count(banks) == lane_count(mask);
  out->layout = LAYOUT_SCATTERED;
  return bits < SPACING_REACH &&
         lies_at(low, high, offsets, least, high->lane[__builtin_ctz(mask)], mask);
}

// False unless the lanes of each vector want whole words from within two vectors of memory.
static bool find_windows(Spacing *spacing, uint32_t mask, uint32_t size) {
  if (size < 4 || size > 16 || spacing->offset_bits % 4) return false;
  for (size_t first = 0; first < LANES; first += WIDTH) {
    const uint32_t *offsets = &spacing->offsets.lane[first];
    uint32_t lanes = mask >> first & ((1U << WIDTH) - 1), start = lanes ? UINT32_MAX : 0, words = 0;
    FOR_LANES (lane, lanes) start = MIN(start, offsets[lane]);
    FOR_LANES (lane, lanes) {
      if (offsets[lane] - start + size > 2 * sizeof(Vector)) return false;
      words |= ((1U << size / 4) - 1) << (offsets[lane] - start) / 4;
    }
    spacing->windows[first / WIDTH] = (MemoryWindow){start, words};
    VECTOR(&spacing->picks, first) = (VECTOR(&spacing->offsets, first) - start) / 4;
  }
  return true;
}

static void choose_layout(Spacing *spacing, uint32_t mask, uint32_t size, bool thorough) {
  Row dense;
  FOR_VECTORS (i) VECTOR(&dense, i) = (LANE_NUMBERS + (uint32_t)i) * size;
  if (mask == ALL_LANES && lies_at(&spacing->offsets, NULL, &dense, 0, 0, mask))
    spacing->layout = LAYOUT_DENSE;
  else if (!spacing->offset_bits)
    spacing->layout = LAYOUT_UNIFORM;
  else if (thorough && find_windows(spacing, mask, size))
    spacing->layout = LAYOUT_WINDOWS;
}

// By counting what comes before each, which has no branch to mispredict.
static void sort(uint32_t *sorted, const Row *offsets, uint32_t mask) {
  Row keys, ranks = {0};
  uint8_t equals[LANES] = {0};
  FOR_VECTORS (i)
    VECTOR(&keys, i) = choose(mask >> i, VECTOR(offsets, i), (Vector){0} + SPACING_REACH);
  for (size_t other = 0; other < LANES; other++)
    FOR_VECTORS (i)
      VECTOR(&ranks, i) -= (Vector)((int32_t)keys.lane[other] < (SignedVector)VECTOR(&keys, i));
  FOR_LANES (lane, mask)
    sorted[ranks.lane[lane] + equals[ranks.lane[lane]]++] = offsets->lane[lane];
}

INLINE uint32_t word_at(const uint8_t *at, size_t size) {
  uint32_t word = 0;
  memcpy(&word, at, MIN(size, 4));
  return word;
}

INLINE void read_dense(Vector words[4], size_t size, const uint8_t *memory) {
  const Vector *vectors = (const Vector *)memory;
  if (size == 1) words[0] = __builtin_convertvector(*(const ByteVector *)memory, Vector);
  if (size == 2) words[0] = __builtin_convertvector(*(const HalfVector *)memory, Vector);
  if (size == 4) words[0] = vectors[0];
  for (uint32_t word = 0; size == 8 && word < 2; word++)
    words[word] = pick_from_two(vectors[0], vectors[1], 2 * LANE_NUMBERS + word);
  if (size != 16) return;
  Vector quads[4] = {vectors[0], vectors[1], vectors[2], vectors[3]};
  transpose_quads(quads);
#define UNTRANSPOSED(l) (4 * ((l) % QUADS) + (l) / QUADS)
#define FOUR_UNTRANSPOSED(q)                                                                       \
  UNTRANSPOSED(q), UNTRANSPOSED((q) + 1), UNTRANSPOSED((q) + 2), UNTRANSPOSED((q) + 3)
  UNROLLED for (size_t word = 0; word < 4; word++) words[word] =
      PICK(quads[word], quads[word], EACH_QUAD(FOUR_UNTRANSPOSED));
}

// Each word of the `size` bytes that the lanes from `first` on have in memory.
INLINE void read_words(Vector words[4], size_t size, const uint8_t *base, const Spacing *spacing,
                       MemoryLayout layout, size_t first) {
  size_t count = (size + 3) / 4;
  if (layout == LAYOUT_DENSE) {
    read_dense(words, size, base + first * size);
  } else if (layout == LAYOUT_UNIFORM) {
    UNROLLED for (size_t word = 0; word < count; word++) words[word] =
        (Vector){0} + word_at(base + 4 * word, size);
  } else if (layout == LAYOUT_WINDOWS) {
    MemoryWindow window = spacing->windows[first / WIDTH];
    Vector low = load_words(base + window.start, window.words);
    Vector high = load_words(base + window.start + sizeof(Vector), window.words >> WIDTH);
    UNROLLED for (uint32_t word = 0; word < count; word++) words[word] =
        pick_from_two(low, high, VECTOR(&spacing->picks, first) + word);
  } else if (size == 16) {
    UNROLLED for (size_t j = 0; j < 4; j++) words[j] =
        load_quads(base, &spacing->offsets.lane[first + j], 4);
    transpose_quads(words);
  } else {
    const uint32_t *offsets = &spacing->offsets.lane[first];
#define WORD_OF(lane) word_at(base + 4 * word + offsets[lane], size)
#define FOUR_WORDS(q) WORD_OF(q), WORD_OF((q) + 1), WORD_OF((q) + 2), WORD_OF((q) + 3)
    UNROLLED for (size_t word = 0; word < count; word++) words[word] =
        (Vector){EACH_QUAD(FOUR_WORDS)};
  }
}

INLINE void read_rows(Row *rows, const uint32_t *indices, size_t size, size_t element,
                      const uint8_t *base, const Spacing *spacing, MemoryLayout layout,
                      uint32_t mask) {
  FOR_VECTORS (first) {
    Vector words[4];
    read_words(words, size, base, spacing, layout, first);
    UNROLLED for (size_t at = 0; at < size; at += element) {
      Vector value = words[at / 4], *out = &VECTOR(&rows[indices[at / element]], first);
      if (element < 4 && element < size)
        value = value >> at % 4 * 8 & UINT32_MAX >> (32 - 8 * element);
      *out = mask == ALL_LANES ? value : choose(mask >> first, value, *out);
    }
  }
}

// As `gather` of Lanes, for up to 16 bytes. The sizes must be constants.
INLINE void gather_sized(Row *rows, const uint32_t *indices, size_t size, size_t element,
                         const uint8_t *base, const Spacing *spacing, uint32_t mask) {
  if (spacing->layout == LAYOUT_DENSE)
    read_rows(rows, indices, size, element, base, spacing, LAYOUT_DENSE, ALL_LANES);
  else if (spacing->layout == LAYOUT_UNIFORM)
    read_rows(rows, indices, size, element, base, spacing, LAYOUT_UNIFORM, mask);
  else if (size >= 4 && spacing->layout == LAYOUT_WINDOWS)
    read_rows(rows, indices, size, element, base, spacing, LAYOUT_WINDOWS, mask);
  else
    read_rows(rows, indices, size, element, base, spacing, LAYOUT_SCATTERED, mask);
}

// The way back from read_dense.
INLINE void write_dense(uint8_t *memory, size_t size, Vector words[4]) {
  Vector *vectors = (Vector *)memory;
  if (size == 1) *(ByteVector *)memory = __builtin_convertvector(words[0], ByteVector);
  if (size == 2) *(HalfVector *)memory = __builtin_convertvector(words[0], HalfVector);
  if (size == 4) vectors[0] = words[0];
  for (uint32_t half = 0; size == 8 && half < 2; half++)
    vectors[half] = pick_from_two(words[0], words[1],
                                  LANE_NUMBERS / 2 + LANE_NUMBERS % 2 * WIDTH + half * WIDTH / 2);
  if (size != 16) return;
#define TRANSPOSED(q) (q) / 4, (q) / 4 + QUADS, (q) / 4 + 2 * QUADS, (q) / 4 + 3 * QUADS
  UNROLLED for (size_t word = 0; word < 4; word++) words[word] =
      PICK(words[word], words[word], EACH_QUAD(TRANSPOSED));
  transpose_quads(words);
  UNROLLED for (size_t j = 0; j < 4; j++) vectors[j] = words[j];
}

// As `interleave` of Lanes, for up to 16 bytes. The sizes must be constants.
INLINE void interleave_sized(uint8_t *bytes, const Row *rows, const uint32_t *indices, size_t size,
                             size_t element) {
  FOR_VECTORS (first) {
    Vector words[4] = {0};
    UNROLLED for (size_t at = 0; at < size; at += element) {
      Vector value = VECTOR(&rows[indices[at / element]], first);
      words[at / 4] |= (value & UINT32_MAX >> (32 - 8 * element)) << at % 4 * 8;
    }
    write_dense(bytes + first * size, size, words);
  }
}

INLINE void scatter_sized(uint8_t *base, const uint8_t *bytes, size_t size, const Spacing *spacing,
                          uint32_t mask) {
  const uint32_t *offsets = spacing->offsets.lane;
  if (mask == ALL_LANES)
    UNROLLED for (size_t i = 0; i < LANES; i++) memcpy(base + offsets[i], bytes + i * size, size);
  else
    FOR_LANES (i, mask) memcpy(base + offsets[i], bytes + i * size, size);
}

// Each size of an access up to 16 bytes, with each size of the part that one row holds.
#define ACCESS_SHAPES(X) X(1, 1) X(2, 1) X(2, 2) X(4, 1) X(4, 2) X(4, 4) X(8, 2) X(8, 4) X(16, 4)

static void gather(Row *rows, const uint32_t *indices, uint32_t size, uint32_t element,
                   const uint8_t *base, const Spacing *spacing, uint32_t mask) {
#define GATHER(s, e)                                                                               \
  if (size == (s) && element == (e)) {                                                             \
    gather_sized(rows, indices, s, e, base, spacing, mask);                                        \
    return;                                                                                        \
  }
  ACCESS_SHAPES(GATHER)
  for (uint32_t at = 0; at < size; at += element)
    FOR_LANES (lane, mask)
      rows[indices[at / element]].lane[lane] =
          word_at(base + spacing->offsets.lane[lane] + at, element);
}

static void interleave(uint8_t *bytes, const Row *rows, const uint32_t *indices, uint32_t size,
                       uint32_t element) {
#define INTERLEAVE(s, e)                                                                           \
  if (size == (s) && element == (e)) {                                                             \
    interleave_sized(bytes, rows, indices, s, e);                                                  \
    return;                                                                                        \
  }
  ACCESS_SHAPES(INTERLEAVE)
  for (uint32_t at = 0; at < size; at += element)
    for (size_t lane = 0; lane < LANES; lane++)
      memcpy(bytes + lane * size + at, &rows[indices[at / element]].lane[lane], element);
}
