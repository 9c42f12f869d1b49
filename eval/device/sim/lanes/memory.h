// memory.h: the part of body.h that deals with addresses, and moves data to and from rows.
#pragma once

#include "eval/device/sim/lanes/groups.h"

static bool lies_at(const Row *low, const Row *high, const Row *offsets, uint32_t base,
                    uint32_t top, uint32_t mask) {
  Eight off = {0};
  for (size_t i = 0; i < LANES; i += 8) {
    Eight own = (GROUP(low, i) ^ (GROUP(offsets, i) + base)) | (GROUP(high, i) ^ top);
    if (mask != ALL_LANES) own &= CHOSEN(mask, i);
    off |= own;
  }
  return zeros_in(&off) == 0xFF;
}

static void classify_groups(Spacing *spacing, uint32_t mask) {
  spacing->uniform = spacing->consecutive = 0;
  for (uint32_t group = 0; group < LANES / 8; group++) {
    Eight steps = GROUP(&spacing->offsets, 8 * group) - spacing->offsets.lane[8 * group];
    Eight off = steps ^ (Eight) { 0, 4, 8, 12, 16, 20, 24, 28 };
    spacing->uniform |= (zeros_in(&steps) == 0xFF) << group;
    spacing->consecutive |= ((zeros_in(&off) & mask >> 8 * group) == 0xFF) << group;
  }
}

static bool space_out(Spacing *out, const Row *low, const Row *high, uint32_t mask) {
  Row *offsets = &out->offsets;
  uint32_t least = UINT32_MAX, bits = 0, hash = 0;
  for (size_t i = 0; i < LANES; i += 8) GROUP(offsets, i) = GROUP(low, i) | ~CHOSEN(mask, i);
  for (size_t i = 0; i < LANES; i++) least = MIN(least, offsets->lane[i]);
  for (size_t i = 0; i < LANES; i += 8)
    GROUP(offsets, i) = (GROUP(low, i) - least) & CHOSEN(mask, i);
  for (uint32_t i = 0; i < LANES; i++) {
    bits |= offsets->lane[i];
    hash += (offsets->lane[i] ^ offsets->lane[i] >> 7) * (2 * i * i * i + 1);
  }
  out->offset_bits = bits;
  out->hash = hash;
  classify_groups(out, mask);
  return bits < SPACING_REACH &&
         lies_at(low, high, offsets, least, high->lane[__builtin_ctz(mask)], mask);
}

// By counting what comes before each, which has no branch to mispredict.
static void sort(uint32_t *sorted, const Row *offsets, uint32_t mask) {
  Row keys;
  int32_t ranks[LANES] = {0};
  uint8_t equals[LANES] = {0};
  for (size_t i = 0; i < LANES; i += 8)
    GROUP(&keys, i) = GROUP(offsets, i) | (~CHOSEN(mask, i) & SPACING_REACH);
  for (size_t other = 0; other < LANES; other++)
    for (size_t i = 0; i < LANES; i++)
      ranks[i] += (int32_t)keys.lane[other] < (int32_t)keys.lane[i];
  FOR_LANES (lane, mask) sorted[ranks[lane] + equals[ranks[lane]]++] = offsets->lane[lane];
}

static inline uint32_t word_at(const uint8_t *at) {
  uint32_t word;
  memcpy(&word, at, sizeof word);
  return word;
}

static inline void gather_quads(Row *const *out, const uint8_t *base, const uint32_t *offsets) {
  Row *rows[4] = {out[0], out[1], out[2], out[3]};
  for (size_t i = 0; i < LANES; i += 8) {
    Eight quads[4];
    for (size_t j = 0; j < 4; j++)
      load_halves(&quads[j], base + offsets[i + j], base + offsets[i + j + 4]);
    transpose_fours(quads);
    for (size_t word = 0; word < 4; word++) GROUP(rows[word], i) = quads[word];
  }
}

static inline void gather_words(Row *out, const uint8_t *base, const Spacing *spacing) {
  uint32_t uniform = spacing->uniform, consecutive = spacing->consecutive;
  for (size_t i = 0; i < LANES; i += 8, uniform >>= 1, consecutive >>= 1) {
    const uint32_t *at = &spacing->offsets.lane[i];
    if (uniform & 1)
      GROUP(out, i) = (Eight){0} + word_at(base + at[0]);
    else if (consecutive & 1)
      GROUP(out, i) = *(const Eight *)(base + at[0]);
    else
      GROUP(out, i) = (Eight){word_at(base + at[0]), word_at(base + at[1]), word_at(base + at[2]),
                              word_at(base + at[3]), word_at(base + at[4]), word_at(base + at[5]),
                              word_at(base + at[6]), word_at(base + at[7])};
  }
}

static void gather(Row *const *out, uint32_t words, const uint8_t *base, const Spacing *spacing) {
  if (words == 4 && spacing->uniform != 0xF)
    gather_quads(out, base, spacing->offsets.lane);
  else
    for (size_t word = 0; word < words; word++) gather_words(out[word], base + 4 * word, spacing);
}

static inline uint32_t narrow_at(const uint8_t *at, uint32_t size) {
  return size == 1 ? at[0] : at[0] | at[1] << 8;
}

static inline void gather_sized(Row *out, uint32_t size, const uint8_t *base,
                                const Spacing *spacing) {
  for (size_t i = 0; i < LANES; i += 8) {
    const uint32_t *at = &spacing->offsets.lane[i];
    if (spacing->uniform >> i / 8 & 1)
      GROUP(out, i) = (Eight){0} + narrow_at(base + at[0], size);
    else
      GROUP(out, i) = (Eight){narrow_at(base + at[0], size), narrow_at(base + at[1], size),
                              narrow_at(base + at[2], size), narrow_at(base + at[3], size),
                              narrow_at(base + at[4], size), narrow_at(base + at[5], size),
                              narrow_at(base + at[6], size), narrow_at(base + at[7], size)};
  }
}

static void gather_narrow(Row *out, uint32_t size, const uint8_t *base, const Spacing *spacing) {
  if (size == 1)
    gather_sized(out, 1, base, spacing);
  else
    gather_sized(out, 2, base, spacing);
}

static void interleave(uint8_t *bytes, const Row *const *rows, uint32_t words) {
  Eight *out = (Eight *)bytes;
  for (size_t i = 0; i < LANES; i += 8, out += words) {
    Eight v[4];
    for (size_t word = 0; word < 4; word++) v[word] = GROUP(rows[word & (words - 1)], i);
    if (words == 1) {
      out[0] = v[0];
    } else if (words == 2) {
      out[0] = PICK(v[0], v[1], 0, 8, 1, 9, 2, 10, 3, 11);
      out[1] = PICK(v[0], v[1], 4, 12, 5, 13, 6, 14, 7, 15);
    } else {
      transpose_fours(v);
      for (size_t j = 0; j < 2; j++) {
        out[j] = PICK(v[2 * j], v[2 * j + 1], 0, 1, 2, 3, 8, 9, 10, 11);
        out[j + 2] = PICK(v[2 * j], v[2 * j + 1], 4, 5, 6, 7, 12, 13, 14, 15);
      }
    }
  }
}
