// lanes.h: work on all 32 lanes of a warp at once, on the best vector unit that the host has.
#pragma once

#include "base/macros.h"

enum { LANES = 32 };
#define ALL_LANES UINT32_MAX

#define FOR_LANES(lane, mask)                                                                      \
  for (uint32_t left_##lane = (mask), (lane);                                                      \
       left_##lane && ((lane) = __builtin_ctz(left_##lane), 1); left_##lane &= left_##lane - 1)

static inline uint32_t lane_count(uint32_t mask) {
  mask -= mask >> 1 & 0x55555555;
  mask = (mask & 0x33333333) + (mask >> 2 & 0x33333333);
  return ((mask + (mask >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
}

// A 32-bit register of a warp. A 64-bit one is two rows, the low words first. A predicate is all
// ones or zero. A narrower value leaves the high bits unspecified.
typedef struct {
  uint32_t lane[LANES];
} Row;

typedef enum {
#define LANE(name, ...) LANE_##name,
#include "eval/device/sim/lanes/functions.def"
  LANE_COUNT
} LaneCode;

// Which bits of a result are garbage, given which bits of the operands are.
typedef enum {
  SPREAD_SMEARS,   // all, if any are
  SPREAD_MOVES,    // the function itself says
  SPREAD_SHIFTS,   // the same, but b is a count
  SPREAD_PERMUTES, // the same, but c is the control
  SPREAD_SELECTS,
  SPREAD_ANDS,
  SPREAD_ORS,
  SPREAD_XORS,
  SPREAD_CARRIES, // those from the lowest upward
  SPREAD_SCALES,  // all, unless the other factor is zero
  SPREAD_HALVES,  // all, if any of the 16 from bit b are
  SPREAD_NARROWS, // the low 16, if any are
} Spread;

typedef struct {
  uint8_t out_rows, in_rows[3]; // 0 for an operand that it does not take
  Spread spread;
} LaneInfo;

extern const LaneInfo lane_infos[LANE_COUNT];

// `out` may be one of the operands.
typedef void LaneFunction(Row *out, const Row *a, const Row *b, const Row *c);

// Where each lane of a warp-level request lies, from the lowest address among them.
typedef struct {
  Row offsets;          // 0 for a lane that takes no part
  uint32_t offset_bits; // all of them, ORed together
  uint32_t hash;
  // Bit n speaks of lanes 8n to 8n + 7: they have one address, or consecutive words.
  uint8_t uniform, consecutive;
} Spacing;

typedef enum { SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY, SHUFFLE_INDEX } Shuffle;

enum { SPACING_REACH = 1 << 30, MAX_PRODUCT_DEPTH = 16 };

typedef struct {
  const char *name;
  LaneFunction *functions[LANE_COUNT];
  uint32_t (*nonzero)(const Row *row); // as a mask
  void (*blend)(Row *out, const Row *in, uint32_t mask);
  // As `shfl`: each lane's value, then whether its source was in range; and those sources.
  void (*shuffle)(Row out[2], Row *sources, const Row *data, const Row *choices, const Row *limits,
                  Shuffle mode);
  // Whether low = offsets + base and high = top in all the lanes of `mask`.
  bool (*lies_at)(const Row *low, const Row *high, const Row *offsets, uint32_t base, uint32_t top,
                  uint32_t mask);
  // False if the addresses of `mask` differ in their high words, or by SPACING_REACH.
  bool (*space_out)(Spacing *out, const Row *low, const Row *high, uint32_t mask);
  void (*sort)(uint32_t *sorted, const Row *offsets, uint32_t mask);
  // Word w of each lane's data becomes its part of `out[w]`. These two write all lanes.
  void (*gather)(Row *const *out, uint32_t words, const uint8_t *base, const Spacing *spacing);
  void (*gather_narrow)(Row *out, uint32_t size, const uint8_t *base, const Spacing *spacing);
  // Each lane's words of 1, 2 or 4 rows, one lane after another.
  void (*interleave)(uint8_t *bytes, const Row *const *rows, uint32_t words);
  // A tile has 8 lines of 8 halves, each at its offset. Untransposed, a row holds them in order.
  void (*load_tile)(Row *out, const uint8_t *base, const uint32_t *offsets, bool transposed);
  // The low 16-bit floats, then the high ones. A NaN may become another.
  void (*widen_pairs)(Row out[2], const Row *pairs, bool bfloat);
  // Gives `tiles` tiles of 8 × 8 floats, each a row of its even columns and one of its odd, as are
  // the addends. Each has `depth` rows of `a`, and all share those of `b`; such a row has 4 terms
  // for each of 8 lines.
  void (*multiply)(Row *out, const Row *const *addends, const Row *a, const Row *b, size_t tiles,
                   size_t depth);
} Lanes;

extern const Lanes lanes_portable, lanes_avx2, lanes_avx512;

// Those that this host can run, the fastest first; NULL past the last. All give the same bits.
const Lanes *lanes_available(size_t rank);
