#include "tests/eval/device/sim/units/compare.h"

#include "base/rng.h"
#include "eval/device/sim/lanes/number.h"

enum { ROUNDS = 60, INS = 24, OUTS = 8 };

typedef struct {
  Row in[INS];
  Spacing spacing; // within `in`
  uint32_t mask, round, size;
} Case;

typedef void Exercise(Row *out, const Lanes *lanes, const Case *c, size_t which);

static uint32_t draw_word(uint64_t random) {
  static const uint32_t edges[] = {0,          1,          2,          15,         16,
                                   31,         32,         63,         64,         0x7C00,
                                   0x8000,     0x00800000, 0x3F000000, 0x3F800000, 0x3FF00000,
                                   0x477FF000, 0x4F000000, 0x7F7FFFFF, 0x7F800000, 0x7FF00000,
                                   INT32_MAX,  0x80000000, 0xCF000000, 0xFF800000, UINT32_MAX};
  uint32_t word = random >> 32;
  if (random % 3 == 0) return edges[word % COUNT(edges)];
  return random % 3 == 1 ? word : (word & 0x83FF83FF) | 0x3C003C00; // near 1, as any float
}

static void draw_case(Case *c, const Lanes *lanes, uint32_t round) {
  Row addresses, zeros = {0};
  c->size = 1 << round / 4 % 5;
  for (size_t i = 0; i < (size_t)INS * LANES; i++)
    c->in[i / LANES].lane[i % LANES] = draw_word(rng_at(round, i));
  for (uint32_t i = 0; i < LANES; i++) {
    uint32_t layouts[] = {i, i / 8, 0, rng_at(~round, i) % 128};
    addresses.lane[i] = c->size * layouts[round % COUNT(layouts)];
  }
  c->round = round;
  c->mask = round % 3 ? ALL_LANES : (uint32_t)rng_at(0, round) | 1;
  lanes->space_out(&c->spacing, &addresses, &zeros, c->mask);
  lanes->choose_layout(&c->spacing, c->mask, c->size, true);
}

static void lane_function(Row *out, const Lanes *lanes, const Case *c, size_t which) {
  Row first[2] = {c->in[0], c->in[1]}, second[2] = {c->in[2], c->in[3]};
  // These take a count below 32, or the types, from the decoder.
  bool counts = which == LANE_EXTEND_SIGN || which == LANE_F16_TO_F32 ||
                which == LANE_BF16_TO_F32 || which == LANE_E4M3_TO_F32 || which == LANE_E5M2_TO_F32;
  for (size_t i = 0; i < LANES; i++) {
    if (counts) second->lane[i] &= 31;
    if (which == LANE_CONVERT) second->lane[i] = conversion(TYPE_F16, TYPE_F32, ROUND_ZERO, false);
  }
  lanes->functions[which](out, first, second, &c->in[4]);
}

static void masks(Row *out, const Lanes *lanes, const Case *c, size_t which UNUSED) {
  lanes->blend(&out[0], &c->in[0], c->mask);
  out[1].lane[0] = lanes->nonzero(&c->in[1]) >> 16;
  out[1].lane[1] = lanes->nonzero(&c->in[1]) & 0xFFFF;
  lanes->shuffle(&out[2], &out[4], &c->in[0], &c->in[1], &c->in[2], (Shuffle)(c->round % 4));
}

static void addresses(Row *out, const Lanes *lanes, const Case *c, size_t which UNUSED) {
  const Spacing *spacing = &c->spacing;
  Row low = spacing->offsets;
  low.lane[c->round % LANES] += c->round % 2;
  out[0] = spacing->offsets;
  lanes->sort(out[1].lane, &spacing->offsets, c->mask);
  out[2] = (Row){{spacing->offset_bits, spacing->hash >> 8, spacing->layout == LAYOUT_DENSE,
                  lanes->lies_at(&low, &out[3], &spacing->offsets, 0, 0, c->mask)}};
}

static const uint32_t IN_ORDER[INS] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
                                       12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23};

// The bytes of an access that each row has.
static uint32_t element_of(const Case *c) {
  return MIN(MAX(c->size >> c->round / 20, 1), 4);
}

static void moves(Row *out, const Lanes *lanes, const Case *c, size_t which UNUSED) {
  const uint8_t *memory = (const uint8_t *)c->in;
  lanes->gather(out, IN_ORDER, c->size, element_of(c), memory, &c->spacing, c->mask);
  lanes->load_tile(&out[5], memory, c->spacing.offsets.lane, c->round / 4 % 2);
}

static void stores(Row *out, const Lanes *lanes, const Case *c, size_t which UNUSED) {
  lanes->interleave((uint8_t *)out, c->in, IN_ORDER, c->size, element_of(c));
}

static void gemms(Row *out, const Lanes *lanes, const Case *c, size_t which UNUSED) {
  static const Type types[] = {TYPE_F16, TYPE_BF16, TYPE_TF32};
  Case copy = *c;
  const uint32_t *sums = IN_ORDER + INS - OUTS;
  lanes->multiply(copy.in, &(TileGemm){types[c->round % 3], 1 + c->round / 3 % 2, 2,
                                       1 + c->round % 4, IN_ORDER, IN_ORDER + 8, sums, sums});
  for (size_t i = 0; i < OUTS; i++) out[i] = copy.in[sums[i]];
}

static bool is_nan(uint32_t word) {
  return (word & INT32_MAX) > 0x7F800000;
}

static bool is_wide_nan(const Row *rows, size_t lane) {
  return (rows[1].lane[lane] & INT32_MAX) >= 0x7FF80000;
}

static bool differ(const Lanes *const units[2], Exercise *exercise, const Case cases[2],
                   size_t which) {
  Row outs[2][OUTS] = {0};
  for (size_t i = 0; i < 2; i++) exercise(outs[i], units[i], &cases[i], which);
  for (size_t row = 0; row < OUTS; row++)
    for (size_t lane = 0; lane < LANES; lane++) {
      uint32_t first = outs[0][row].lane[lane], second = outs[1][row].lane[lane];
      bool nans = (is_nan(first) && is_nan(second)) ||
                  (!row && is_wide_nan(outs[0], lane) && is_wide_nan(outs[1], lane));
      if (first != second && !nans) return true;
    }
  return false;
}

const char *units_differ(const Lanes *first, const Lanes *second) {
  static const struct {
    const char *name;
    Exercise *run;
  } exercises[] = {
#define LANE(name, ...) {#name, lane_function},
#include "eval/device/sim/lanes/functions.def"
      {"masks", masks},   {"addresses", addresses}, {"moves", moves},
      {"stores", stores}, {"products", gemms},
  };
  const Lanes *const units[] = {first, second};
  Case cases[2];
  for (uint32_t round = 0; round < ROUNDS; round++) {
    for (size_t i = 0; i < 2; i++) draw_case(&cases[i], units[i], round);
    for (size_t i = 0; i < COUNT(exercises); i++)
      if (differ(units, exercises[i].run, cases, i)) return exercises[i].name;
  }
  return NULL;
}
