// body.h: a table of Lanes, named LANES_SYMBOL, for whatever unit this file is compiled for.
#include "eval/device/sim/lanes/memory.h"
#include "eval/device/sim/lanes/number.h"
#include "eval/device/sim/lanes/tensor.h"

#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

#define GET_u32(row) ((row)->lane[i])
#define GET_s32(row) ((int32_t)GET_u32(row))
#define GET_f32(row) as_float(GET_u32(row))
#define GET_u64(row) (GET_u32(row) | (uint64_t)GET_u32((row) + 1) << 32)
#define GET_s64(row) ((int64_t)GET_u64(row))
#define GET_f64(row) as_double(GET_u64(row))
#define GET_two(row) two(GET_u32(row), GET_u32((row) + 1))
#define GET_nil(row) (row)

#define PUT_u32(value) out->lane[i] = (uint32_t)(value)
#define PUT_s32(value) PUT_u32(value)
#define PUT_f32(value) PUT_u32(float_bits(value))
#define PUT_u64(value)                                                                             \
  uint64_t bits = (value);                                                                         \
  out[0].lane[i] = (uint32_t)bits, out[1].lane[i] = (uint32_t)(bits >> 32)
#define PUT_two(value)                                                                             \
  Two words = (value);                                                                             \
  out[0].lane[i] = words.low, out[1].lane[i] = words.high
#define PUT_s64(value) PUT_u64((uint64_t)(value))
#define PUT_f64(value) PUT_u64(double_bits(value))

#define LANE(name, Out, A, B, C, spread, value)                                                    \
  static void lane_##name(Row *out, const Row *a_row, const Row *b_row, const Row *c_row) {        \
    INDEPENDENT for (size_t i = 0; i < LANES; i++) {                                               \
      __auto_type a = GET_##A(a_row);                                                              \
      __auto_type b UNUSED = GET_##B(b_row);                                                       \
      __auto_type c UNUSED = GET_##C(c_row);                                                       \
      PUT_##Out(value);                                                                            \
    }                                                                                              \
  }
#include "eval/device/sim/lanes/functions.def"

static uint32_t nonzero(const Row *row) {
  uint32_t zeros = 0;
  for (size_t i = 0; i < LANES; i += 8) zeros |= zeros_in(&GROUP(row, i)) << i;
  return ~zeros;
}

static void blend(Row *out, const Row *in, uint32_t mask) {
  for (size_t i = 0; i < LANES; i += 8)
    GROUP(out, i) = (GROUP(in, i) & CHOSEN(mask, i)) | (GROUP(out, i) & ~CHOSEN(mask, i));
}

static void shuffle(Row out[2], Row *sources, const Row *data, const Row *choices,
                    const Row *limits, Shuffle mode) {
  INDEPENDENT for (int32_t lane = 0; lane < LANES; lane++) {
    int32_t b = choices->lane[lane] & 31, c = (int32_t)limits->lane[lane];
    int32_t segment = c >> 8 & 31, first = lane & segment, limit = first | (c & 31 & ~segment);
    int32_t source = mode == SHUFFLE_UP          ? lane - b
                     : mode == SHUFFLE_DOWN      ? lane + b
                     : mode == SHUFFLE_BUTTERFLY ? lane ^ b
                                                 : first | (b & ~segment);
    bool inside = mode == SHUFFLE_UP ? source >= limit : source <= limit;
    sources->lane[lane] = inside ? source : lane;
    out[1].lane[lane] = truth(inside);
  }
  for (size_t i = 0; i < LANES; i += 8) pick_lanes(&GROUP(out, i), data, &GROUP(sources, i));
}

const Lanes LANES_SYMBOL = {
    .name = LANES_NAME,
    .functions =
        {
#define LANE(name, ...) lane_##name,
#include "eval/device/sim/lanes/functions.def"
        },
    .nonzero = nonzero,
    .blend = blend,
    .shuffle = shuffle,
    .lies_at = lies_at,
    .space_out = space_out,
    .sort = sort,
    .gather = gather,
    .gather_narrow = gather_narrow,
    .interleave = interleave,
    .load_tile = load_tile,
    .widen_pairs = widen_pairs,
    .multiply = multiply,
};
