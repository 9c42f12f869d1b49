// The video instructions, which work on words, or on the halves or bytes that selectors such as
// `.b3210` name. All is done in 64 bits, where nothing overflows.
#include <string.h>

#include "eval/device/sim/code/emit.h"
#include "eval/device/sim/code/operands.h"
#include "eval/device/sim/code/rules.h"

typedef enum { ADD, SUBTRACT, AVERAGE, DISTANCE, LEAST, MOST, LEFT, RIGHT, COMPARE } Operation;

typedef struct {
  Operation operation;
  int relation;
  bool saturates, wraps;
  Type to, from[2];
} Video;

static Type part_type(uint32_t bits, Type whole) {
  return (bits == 8 ? TYPE_U8 : bits == 16 ? TYPE_U16 : TYPE_U32) + type_infos[whole].is_signed;
}

static PtxOperand whole_operand(Decoder *d, size_t index) {
  PtxOperand operand = *decode_operand(d, index);
  operand.name = operand.kind == PTX_REGISTER ? NULL : operand.name;
  return operand;
}

static const char *selector(Decoder *d, size_t index, const char *otherwise) {
  const PtxOperand *operand = decode_operand(d, index);
  const char *name = operand->kind == PTX_REGISTER ? operand->name : NULL;
  return name ? name : otherwise;
}

static Ref part(Decoder *d, size_t index, uint32_t place, uint32_t bits, Type whole) {
  PtxOperand operand = whole_operand(d, index);
  Ref word = emit_with(d, LANE_SHR, decode_read(d, &operand, TYPE_U32), place * bits);
  return APPLY(d, type_infos[whole].is_signed ? LANE_WIDEN_SIGNED : LANE_PACK32,
               emit_extend(d, word, part_type(bits, whole)));
}

static Ref compare(Decoder *d, int relation, Ref a, Ref b) {
  enum { EQUAL, DIFFERENT, LESS, AT_LEAST, GREATER, AT_MOST };
  LaneCode code = relation < LESS ? LANE_EQUAL64 : LANE_LESS_SIGNED64;
  Ref inverted = emit_constant(d, relation % 2 ? UINT32_MAX : 0);
  Ref holds = relation < GREATER ? APPLY(d, code, a, b, inverted) : APPLY(d, code, b, a, inverted);
  return emit_with(d, LANE_AND, holds, 1);
}

// Halves round away from zero.
static Ref average(Decoder *d, Ref a, Ref b) {
  Ref sum = APPLY(d, LANE_ADD64, a, b), negative = emit_with(d, LANE_SHR_SIGNED64, sum, 63);
  sum = emit_with(d, LANE_ADD64, APPLY(d, LANE_ADD64, sum, negative), 1);
  return emit_with(d, LANE_SHR_SIGNED64, sum, 1);
}

static Ref operate(Decoder *d, const Video *video, Ref a, Ref b) {
  static const LaneCode codes[] = {
      [ADD] = LANE_ADD64,         [SUBTRACT] = LANE_SUB64, [LEAST] = LANE_MIN_SIGNED64,
      [MOST] = LANE_MAX_SIGNED64, [LEFT] = LANE_SHL64,     [RIGHT] = LANE_SHR_SIGNED64};
  switch (video->operation) {
  case AVERAGE: return average(d, a, b);
  case DISTANCE:
    return APPLY(d, LANE_SUB64, APPLY(d, LANE_MAX_SIGNED64, a, b),
                 APPLY(d, LANE_MIN_SIGNED64, a, b));
  case COMPARE: return compare(d, video->relation, a, b);
  case LEFT:
  case RIGHT:
    b = video->wraps ? emit_with(d, LANE_AND, b, 31) : emit_with(d, LANE_MIN, b, 32);
    break;
  default: break;
  }
  return APPLY(d, codes[video->operation], a, b);
}

static Ref saturate(Decoder *d, const Video *video, Ref value, uint32_t bits) {
  uint32_t how = conversion(part_type(bits, video->to), TYPE_S64, ROUND_ZERO, false);
  return video->saturates ? emit_with(d, LANE_CONVERT, value, how) : value;
}

static Ref merge(Decoder *d, Ref word, Ref value, uint32_t place, uint32_t bits) {
  Ref mask = emit_constant(d, ((1U << bits) - 1) << place * bits);
  return APPLY(d, LANE_SELECT, emit_with(d, LANE_SHL, value, place * bits), word, mask);
}

// The bits of each part that a selector names; 32 for none.
static uint32_t selector_bits(Decoder *d, const char *name) {
  if (*name && !strchr("bh", *name)) decode_refuse(d);
  return *name == 'b' ? 8 : *name == 'h' ? 16 : 32;
}

static Ref scalar(Decoder *d, const Video *video) {
  static const LaneCode seconds[] = {LANE_ADD64, LANE_MIN_SIGNED64, LANE_MAX_SIGNED64};
  uint32_t bits[3], places[3];
  for (size_t i = 0; i < 3; i++) {
    const char *name = selector(d, i, "");
    bits[i] = selector_bits(d, name);
    places[i] = *name ? (uint32_t)(name[1] - '0') % (32 / bits[i]) : 0;
  }
  Ref a = part(d, 1, places[1], bits[1], video->from[0]);
  Ref b = part(d, 2, places[2], bits[2], video->from[1]);
  Ref result = saturate(d, video, operate(d, video, a, b), bits[0]);
  int second = CHOICE(d, "add", "min", "max");
  if (second >= 0) return APPLY(d, seconds[second], result, part(d, 3, 0, 32, video->to));
  return bits[0] < 32 ? merge(d, decode_input(d, 3, TYPE_U32), result, places[0], bits[0]) : result;
}

// A selector numbers the parts of a and then those of b, and starts with the highest place.
static Ref selected(Decoder *d, const Video *video, size_t side, uint32_t place, uint32_t count) {
  static const char *const usual[2][2] = {{"h10", "h32"}, {"b3210", "b7654"}};
  const char *name = selector(d, 1 + side, usual[count == 4][side]);
  if (strlen(name) != count + 1) return decode_refuse(d), ZERO;
  uint32_t chosen = (uint32_t)(name[count - place] - '0') % (2 * count);
  return part(d, 1 + chosen / count, chosen % count, 32 / count, video->from[side]);
}

static Ref packed(Decoder *d, const Video *video, uint32_t count) {
  bool adds = decode_take(d, "add");
  Ref result = decode_input(d, 3, TYPE_U32);
  for (uint32_t place = 0; place < count; place++) {
    if (!strchr(selector(d, 0, "3210"), (int)('0' + place))) continue;
    Ref a = selected(d, video, 0, place, count), b = selected(d, video, 1, place, count);
    Ref value = saturate(d, video, operate(d, video, a, b), 32 / count);
    result = adds ? APPLY(d, LANE_ADD, result, value) : merge(d, result, value, place, 32 / count);
  }
  return result;
}

static void decode_video(Decoder *d, uint32_t operation) {
  bool compares = operation == COMPARE;
  Video video = {operation,
                 compares ? CHOICE(d, "eq", "ne", "lt", "ge", "gt", "le") : 0,
                 decode_take(d, "sat"),
                 CHOICE(d, "clamp", "wrap") == 1,
                 compares ? TYPE_U32 : d->types[0],
                 {d->types[!compares], d->types[1 + !compares]}};
  const char *digit = strpbrk(d->instruction->opcode, "24");
  Ref result = digit ? packed(d, &video, *digit - '0') : scalar(d, &video);
  PtxOperand to = whole_operand(d, 0);
  decode_write(d, &to, result, TYPE_U32);
}

// Of all these, today's chips have only the distances of bytes; ptxas builds the rest.
#define BUILT                                                                                      \
  { PIPE_INTEGER, 4, 4, 0 }
#define SIZES(name, operation)                                                                     \
  {name, decode_video, operation, BUILT}, {name "2", decode_video, operation, BUILT}, {            \
    name "4", decode_video, operation, BUILT                                                       \
  }

const Rule video_rules[] = {
    {"vabsdiff4", decode_video, DISTANCE, {PIPE_INTEGER, 1, 1, 0}},
    {"vabsdiff2", decode_video, DISTANCE, BUILT},
    {"vabsdiff", decode_video, DISTANCE, BUILT},
    {"vshl", decode_video, LEFT, BUILT},
    {"vshr", decode_video, RIGHT, BUILT},
    SIZES("vadd", ADD),
    SIZES("vsub", SUBTRACT),
    SIZES("vavrg", AVERAGE),
    SIZES("vmin", LEAST),
    SIZES("vmax", MOST),
    SIZES("vset", COMPARE),
    {0},
};
