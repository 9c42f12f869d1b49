// lanes.h: work on all 32 lanes of a warp at once, on the best vector unit that the host has.
#pragma once

#include "eval/device/sim/lanes/number.h"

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

extern const Row ZERO_ROW;

// Gives all lanes of one or two rows the same value.
static inline void row_fill(Row *rows, uint64_t bits, size_t count) {
  for (size_t i = 0; i < count; i++)
    for (size_t lane = 0; lane < LANES; lane++) rows[i].lane[lane] = (uint32_t)(bits >> 32 * i);
}

typedef enum {
#define LANE(name, ...) LANE_##name,
#include "eval/device/sim/lanes/functions.def"
  LANE_COUNT
} LaneCode;

// Which bits of a result are uninitialised, given which bits of the operands are.
typedef enum {
  SPREAD_SMEARS,   // all, if any are
  SPREAD_MOVES,    // the function itself says
  SPREAD_SHIFTS,   // as MOVES, but b is a count
  SPREAD_PERMUTES, // as MOVES, but c is the control
  SPREAD_SELECTS,
  SPREAD_ANDS,
  SPREAD_ORS,
  SPREAD_XORS,
  SPREAD_CARRIES, // those from the lowest upward
  SPREAD_SCALES,  // all, unless the other factor is zero
  SPREAD_HALVES,  // all, if any of the 16 from bit b are
  SPREAD_NARROWS, // the low 16, if any are
} Spread;

// The rows of each type of functions.def.
enum {
  ROWS_nil,
  ROWS_u32 = 1,
  ROWS_s32 = 1,
  ROWS_f32 = 1,
  ROWS_u64,
  ROWS_s64 = 2,
  ROWS_two = 2,
  ROWS_f64 = 2
};

typedef struct {
  uint8_t out_rows, in_rows[3]; // 0 for an operand that it does not take
  Spread spread;
} LaneInfo;

extern const LaneInfo lane_infos[LANE_COUNT];

// `out` may be one of the operands.
typedef void LaneFunction(Row *out, const Row *a, const Row *b, const Row *c);

// How the lanes of a request lie in memory, which decides how their data is moved.
typedef enum {
  LAYOUT_SCATTERED,
  LAYOUT_DENSE,   // all lanes take part, each right after the one before
  LAYOUT_UNIFORM, // all have one address
  LAYOUT_WINDOWS, // those of each host vector lie close together
} MemoryLayout;

typedef struct {
  uint32_t start;
  uint32_t words; // a bit for each word from there that some lane wants
} MemoryWindow;

// Where each lane of a warp-level request lies, from the lowest address among them.
typedef struct {
  _Alignas(64) Row offsets; // 0 for a lane that takes no part
  Row picks;                // for LAYOUT_WINDOWS: each lane's first word in its window
  MemoryWindow windows[LANES / 8];
  uint32_t offset_bits; // all the offsets, ORed together
  uint32_t highest, hash;
  bool ascends;       // no lane takes part that does not follow one with an offset as low or lower
  bool has_own_banks; // as words of shared memory, each lane has a bank to itself
  MemoryLayout layout;
} Spacing;

typedef enum { SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY, SHUFFLE_INDEX, SHUFFLE_MODES } Shuffle;

enum { SPACING_REACH = 1 << 30, MAX_GEMM_DEPTH = 16 };

// d = a × b + c, where c and d are floats in `tiles` × `columns` tiles of 8 × 8. The operands are
// lists of rows, in the order of `mma`'s registers. Only a row of c may be its own row of d.
typedef struct {
  Type type; // of a and b: f16, bf16 or tf32
  uint32_t tiles, columns;
  uint32_t depth; // the registers that a line of a tile of a, or a column of b, spans
  const uint32_t *a, *b, *c, *d;
} TileGemm;

typedef struct ThreadedTable ThreadedTable;

typedef struct {
  const char *name;
  LaneFunction *functions[LANE_COUNT];
  const ThreadedTable *threaded;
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
  // For accesses of `size` bytes. A `thorough` choice pays only if the spacing is used again.
  void (*choose_layout)(Spacing *spacing, uint32_t mask, uint32_t size, bool thorough);
  void (*sort)(uint32_t *sorted, const Row *offsets, uint32_t mask);
  // Loads `size` bytes for each lane of `mask`, `element` bytes into each of the indexed rows.
  // The mask may be all ones in place of the spacing's own; the other lanes then get any value.
  void (*gather)(Row *rows, const uint32_t *indices, uint32_t size, uint32_t element,
                 const uint8_t *base, const Spacing *spacing, uint32_t mask);
  // The way back, to the bytes of one lane after another.
  void (*interleave)(uint8_t *bytes, const Row *rows, const uint32_t *indices, uint32_t size,
                     uint32_t element);
  // A tile has 8 lines of 8 halves, each at its offset. Untransposed, a row holds them in order.
  void (*load_tile)(Row *out, const uint8_t *base, const uint32_t *offsets, bool transposed);
  void (*multiply)(Row *rows, const TileGemm *gemm);
} Lanes;
