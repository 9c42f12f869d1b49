// The tensor cores' instructions. `wmma` leaves its layouts open, and gets those of `mma`.
#include "eval/device/sim/code/matrix.h"

#include <stdlib.h>
#include <string.h>

#include "eval/device/sim/code/emit.h"
#include "eval/device/sim/code/memory.h"
#include "eval/device/sim/code/operands.h"
#include "eval/device/sim/code/rules.h"
#include "eval/device/sim/code/special.h"

enum { MAX_REGISTERS = 16, MAX_SIDE = 32, MAX_DEPTH = 64, TILE_BYTES = 16 };

// A matrix of single bits is taken for one of nibbles, a quarter as deep.
static bool has_single_bits(const Decoder *d) {
  return ptx_has(d->instruction, "b1");
}

MatrixShape decode_shape(Decoder *d, uint32_t most) {
  EACH_VALUE (modifier, d->instruction->modifiers) {
    char *at;
    if (modifier[0] != 'm') continue;
    MatrixShape shape = {.m = strtoul(modifier + 1, &at, 10)};
    if (*at == 'n') shape.n = strtoul(at + 1, &at, 10);
    if (*at == 'k') shape.k = strtoul(at + 1, &at, 10);
    if (shape.k > MAX_DEPTH) shape.k /= 4; // only single bits go so deep
    bool fits = shape.m - 1 < most && shape.n - 1 < most && shape.k <= MAX_DEPTH;
    if (fits && shape.m % 8 == 0 && shape.n % 8 == 0 && decode_take(d, modifier)) return shape;
  }
  decode_refuse(d);
  return (MatrixShape){8, 8, 0};
}

static void take_collective(Decoder *d) {
  decode_take(d, "sync");
  decode_take(d, "aligned");
}

bool decode_fragment(Fragment *out, Decoder *d, char which, MatrixShape shape, Type type) {
  *out = (Fragment){type, which == 'b' ? shape.n : shape.m, which == 'c' ? shape.n : shape.k,
                    .along = which == 'b'};
  if (type > TYPE_PRED) out->group = which == 'c' ? 2 : fragment_packing(out);
  bool valid = out->group && out->length && out->length % (4 * out->group) == 0 &&
               fragment_packing(out) <= out->group && fragment_registers(out) <= MAX_REGISTERS;
  if (!valid) decode_refuse(d);
  return valid;
}

static Type register_type(const Fragment *fragment) {
  return type_bits(fragment->type) < 32 ? TYPE_U32 : fragment->type;
}

// A `wmma` operand of halves repeats itself, to have eight registers whatever its shape.
static size_t read_registers(Ref *out, Decoder *d, size_t index, uint32_t wanted, Type type) {
  uint32_t count;
  const PtxOperand *items = decode_items(&count, decode_operand(d, index));
  if (count < wanted) decode_refuse(d);
  for (uint32_t i = 0; i < wanted; i++) {
    out[i] = decode_read(d, &items[i % count], type);
    if (type == TYPE_F64) out[i] = APPLY(d, LANE_MOVE64, out[i]);
  }
  return wanted;
}

static size_t read_fragment(Ref *out, Decoder *d, size_t index, const Fragment *fragment) {
  return read_registers(out, d, index, fragment_registers(fragment), register_type(fragment));
}

static void write_registers(Decoder *d, const Ref *values, uint32_t count, Type type) {
  uint32_t wanted;
  const PtxOperand *items = decode_items(&wanted, decode_operand(d, 0));
  if (wanted < count) decode_refuse(d);
  for (uint32_t i = wanted; i-- > 0;)
    decode_write(d, &items[i], i < count ? values[i] : APPLY(d, LANE_MOVE, values[i % count]),
                 type);
}

Refs emit_temporaries(Decoder *d, Ref *values, uint32_t count, Type type) {
  for (uint32_t i = 0; i < count; i++) values[i] = emit_temporary(d, type_bits(type) == 64 ? 2 : 1);
  return emit_refs(d, values, count);
}

static void emit_mma(Ref *outs, Decoder *d, const MmaShape *gemm, const Ref *ins, size_t count) {
  emit(d,
       (Op){OP_MMA, .outs = emit_temporaries(d, outs, fragment_registers(&gemm->d), gemm->d.type),
            .ins = emit_refs(d, ins, count), .gemm = gemm});
}

// One `mma` for each of a nibble's bits. An exclusive or takes two: of a and not b, and of not a
// and b.
static void count_bits(Ref *outs, Decoder *d, const MmaShape *gemm, Ref *ins, size_t count) {
  uint32_t a_count = fragment_registers(&gemm->a);
  uint32_t factors = a_count + fragment_registers(&gemm->b);
  bool differences = CHOICE(d, "and", "xor") == 1;
  Ref words[2 * MAX_REGISTERS];
  memcpy(words, ins, factors * sizeof *words);
  for (uint32_t pass = 0; pass < 4U << differences; pass++) {
    for (uint32_t i = 0; i < factors; i++) {
      Ref plane = emit_with(d, LANE_SHR, words[i], pass % 4);
      if (differences && (i < a_count) == (pass < 4))
        plane = emit_with(d, LANE_XOR, plane, UINT32_MAX);
      ins[i] = emit_with(d, LANE_AND, plane, 0x11111111);
    }
    emit_mma(outs, d, gemm, ins, count);
    memcpy(ins + factors, outs, (count - factors) * sizeof *outs);
  }
}

// The types come as d, a, b, c; or for `wmma` on halves, as d and c alone.
static void decode_multiply(Decoder *d, uint32_t any_layout) {
  MatrixShape shape = decode_shape(d, MAX_SIDE);
  take_collective(d);
  if (any_layout)
    CHOICE(d, "row", "col"), CHOICE(d, "row", "col"), decode_take(d, "rn");
  else
    decode_take(d, "row"), decode_take(d, "col");
  bool halves = !d->types[2];
  MmaShape *gemm = NEW(d->arena, MmaShape, 1);
  gemm->saturates = decode_take(d, "satfinite");
  if (!decode_fragment(&gemm->a, d, 'a', shape, halves ? TYPE_F16 : d->types[1]) ||
      !decode_fragment(&gemm->b, d, 'b', shape, halves ? TYPE_F16 : d->types[2]) ||
      !decode_fragment(&gemm->c, d, 'c', shape, d->types[halves ? 1 : 3]) ||
      !decode_fragment(&gemm->d, d, 'c', shape, d->types[0]))
    return;
  Ref ins[3 * MAX_REGISTERS], outs[MAX_REGISTERS];
  size_t count = read_fragment(ins, d, 1, &gemm->a);
  count += read_fragment(ins + count, d, 2, &gemm->b);
  count += read_fragment(ins + count, d, 3, &gemm->c);
  uint32_t results = fragment_registers(&gemm->d), bits = type_bits(gemm->a.type);
  if (has_single_bits(d) && decode_take(d, "popc"))
    count_bits(outs, d, gemm, ins, count);
  else
    emit_mma(outs, d, gemm, ins, count);
  write_registers(d, outs, results, register_type(&gemm->d));
  float work = (float)(shape.m * shape.n * shape.k);
  d->cost = bits == 64 ? (Cost){PIPE_FP64_TENSOR, work, 1, 0}
                       : (Cost){PIPE_TENSOR, work * (float)bits / 16, 2, 0};
}

static void decode_tiles(Decoder *d, uint32_t kind) {
  MatrixShape shape = decode_shape(d, MAX_SIDE);
  int log_count = CHOICE(d, "x1", "x2", "x4");
  uint32_t count = 1U << MAX(log_count, 0);
  take_collective(d);
  Op op = decode_access(d, kind);
  op.space = SPACE_SHARED; // which is where a generic address must point
  op.size = TILE_BYTES;
  op.code = decode_take(d, "trans");
  if (shape.m != 8 || shape.n != 8 || log_count < 0 || d->types[0] != TYPE_U16) decode_refuse(d);
  Ref values[5] = {decode_address(d, &op, kind == OP_LOAD_MATRIX)};
  if (kind == OP_STORE_MATRIX)
    read_registers(values + 1, d, 1, count, TYPE_U32);
  else
    op.outs = emit_temporaries(d, values + 1, count, TYPE_U32);
  op.ins = emit_refs(d, values, kind == OP_STORE_MATRIX ? count + 1 : 1);
  emit(d, op);
  if (kind == OP_LOAD_MATRIX) write_registers(d, values + 1, count, TYPE_U32);
}

// Lane 4r + c wants, as its two halves, element r of lines 2c and 2c + 1.
static void decode_transpose(Decoder *d, uint32_t unused UNUSED) {
  decode_shape(d, MAX_SIDE);
  take_collective(d);
  decode_take(d, "trans");
  Ref lane = decode_special(d, "%laneid"), value = decode_input(d, 1, TYPE_U32), halves[2];
  Ref source = APPLY(d, LANE_MAD, emit_with(d, LANE_AND, lane, 3), emit_constant(d, 8),
                     emit_with(d, LANE_SHR, lane, 3));
  Ref shift = emit_with(d, LANE_SHL, emit_with(d, LANE_AND, lane, 4), 2);
  for (uint32_t i = 0; i < 2; i++) {
    Ref pair = emit_temporary(d, 1);
    Refs ins = REFS(d, emit_constant(d, ALL_LANES), value, emit_with(d, LANE_ADD, source, 4 * i),
                    emit_constant(d, 31));
    emit(d, (Op){OP_EXCHANGE, EXCHANGE_INDEX, REFS(d, pair), .ins = ins});
    halves[i] = APPLY(d, LANE_SHR, pair, shift);
  }
  decode_output(d, APPLY(d, LANE_PACK16, halves[0], halves[1]), TYPE_U32);
}

// A fragment's place in memory.
typedef struct {
  Fragment fragment;
  bool transposed; // neighbours in memory are in different lines
  Op access;
  Ref base, stride, lane;
} FragmentLayout;

static Ref address_at(Decoder *d, const FragmentLayout *layout, Ref line, Ref place) {
  Ref element = APPLY(d, LANE_MAD, layout->transposed ? place : line, layout->stride,
                      layout->transposed ? line : place);
  uint32_t bits = type_bits(layout->fragment.type);
  Ref bytes =
      bits < 8 ? emit_with(d, LANE_SHR, element, 1) : emit_with(d, LANE_WIDE, element, bits / 8);
  return APPLY(d, LANE_ADD64, layout->base, bytes);
}

void emit_tile_corners(Ref corner[2], Decoder *d, const Fragment *fragment, uint32_t first,
                       uint32_t count, bool transposed) {
  uint32_t packed[2] = {0};
  for (uint32_t i = 0; i < 4; i++) {
    Position position = fragment_find(fragment, (first + i % count) * fragment->group);
    packed[0] |= position.line << 8 * i;
    packed[1] |= position.place << 8 * i;
  }
  Ref lane = decode_special(d, "%laneid"), shift = emit_with(d, LANE_AND, lane, 24);
  for (size_t i = 0; i < 2; i++)
    corner[i] =
        emit_with(d, LANE_AND, APPLY(d, LANE_SHR, emit_constant(d, packed[i]), shift), 0xFF);
  corner[transposed] = APPLY(d, LANE_ADD, corner[transposed], emit_with(d, LANE_AND, lane, 7));
}

// Up to four tiles at once, as `ldmatrix` loads them: each lane names 16 bytes of one.
static void load_tiles(Ref *values, Decoder *d, const FragmentLayout *layout, uint32_t first,
                       uint32_t count) {
  Ref corner[2];
  emit_tile_corners(corner, d, &layout->fragment, first, count, layout->transposed);
  Op op = layout->access;
  op.kind = OP_LOAD_MATRIX;
  op.code = layout->transposed;
  op.size = TILE_BYTES;
  op.ins = REFS(d, address_at(d, layout, corner[0], corner[1]));
  op.outs = emit_temporaries(d, values + first, count, TYPE_U32);
  emit(d, op);
}

// A load or a store of `count` neighbouring elements, without its values.
static Op access_at(Decoder *d, const FragmentLayout *layout, uint32_t element, uint32_t count) {
  Position position = fragment_find(&layout->fragment, element);
  Ref line = emit_with(d, LANE_ADD, emit_with(d, LANE_SHR, layout->lane, 2), position.line);
  Ref place = APPLY(d, LANE_MAD, emit_with(d, LANE_AND, layout->lane, 3),
                    emit_constant(d, layout->fragment.group), emit_constant(d, position.place));
  Op op = layout->access;
  op.size = count * type_bits(layout->fragment.type) / 8;
  op.ins = REFS(d, address_at(d, layout, line, place));
  return op;
}

// Loads or stores a fragment whose lanes' groups are whole in memory.
static void move_groups(Ref *values, Decoder *d, const FragmentLayout *layout) {
  const Fragment *fragment = &layout->fragment;
  uint32_t count = fragment->group / fragment_packing(fragment);
  for (uint32_t i = 0; i < fragment_registers(fragment); i += count) {
    Op op = access_at(d, layout, i * fragment_packing(fragment), fragment->group);
    if (op.kind == OP_LOAD)
      op.outs = emit_temporaries(d, values + i, count, fragment->type);
    else
      op.ins = emit_refs(d, (Ref[]){op.ins.items[0], values[i], values[i + count - 1]}, count + 1);
    emit(d, op);
  }
}

static void move_elements(Ref *values, Decoder *d, const FragmentLayout *layout) {
  const Fragment *fragment = &layout->fragment;
  uint32_t packing = fragment_packing(fragment);
  for (uint32_t i = 0; i < fragment_elements(fragment); i++) {
    Op op = access_at(d, layout, i, 1);
    uint32_t shift = i % packing * type_bits(fragment->type);
    Ref *value = &values[i / packing], part = *value;
    if (op.kind == OP_LOAD)
      op.outs = emit_temporaries(d, &part, 1, fragment->type);
    else
      op.ins = REFS(d, op.ins.items[0], shift ? emit_with(d, LANE_SHR, part, shift) : part);
    emit(d, op);
    if (op.kind == OP_LOAD)
      *value = shift ? APPLY(d, LANE_OR, *value, emit_with(d, LANE_SHL, part, shift)) : part;
  }
}

static bool take_layout(FragmentLayout *layout, Decoder *d, bool loads) {
  char which = "cabcc"[CHOICE(d, "a", "b", "c", "d") + 1];
  layout->transposed = (CHOICE(d, "row", "col") == 1) != (which == 'b');
  take_collective(d);
  if (!decode_fragment(&layout->fragment, d, which, decode_shape(d, MAX_SIDE), d->types[0]))
    return false;
  if (layout->transposed && type_bits(d->types[0]) < 8) return decode_refuse(d), false;
  layout->access = decode_access(d, loads ? OP_LOAD : OP_STORE);
  layout->base = decode_address(d, &layout->access, loads);
  layout->lane = decode_special(d, "%laneid");
  layout->stride =
      decode_operand_count(d) > 2
          ? decode_input(d, 2, TYPE_U32)
          : emit_constant(d, layout->transposed ? layout->fragment.lines : layout->fragment.length);
  if (has_single_bits(d) && decode_operand_count(d) > 2)
    layout->stride = emit_with(d, LANE_SHR, layout->stride, 2);
  return true;
}

static void decode_fragment_access(Decoder *d, bool loads) {
  FragmentLayout layout;
  if (!take_layout(&layout, d, loads)) return;
  const Fragment *fragment = &layout.fragment;
  uint32_t count = fragment_registers(fragment), bits = type_bits(fragment->type);
  Ref values[MAX_REGISTERS] = {0};
  // All the warp's lanes take part, and so are in step before and after.
  Op inputs = {OP_EXCHANGE, EXCHANGE_SYNC, .ins = REFS(d, emit_constant(d, ALL_LANES))};
  if (!loads) read_fragment(values, d, 1, fragment);
  emit(d, inputs);
  if (loads && fragment->group * bits == 32 && (!layout.transposed || bits == 16))
    for (uint32_t i = 0; i < count; i += 4) load_tiles(values, d, &layout, i, MIN(count - i, 4));
  else if (layout.transposed)
    move_elements(values, d, &layout);
  else
    move_groups(values, d, &layout);
  if (loads) write_registers(d, values, count, register_type(fragment));
  emit(d, inputs);
}

static void decode_wmma(Decoder *d, uint32_t unused UNUSED) {
  int form = CHOICE(d, "mma", "load", "store");
  if (form > 0)
    decode_fragment_access(d, form == 1);
  else
    decode_multiply(d, true);
}

const Rule matrix_rules[] = {
    {"mma", decode_multiply, false, {0}},
    {"wmma", decode_wmma, 0, {PIPE_NONE, 0, 2, 0}},
    {"ldmatrix", decode_tiles, OP_LOAD_MATRIX, {PIPE_NONE, 0, 1, 0}},
    {"stmatrix", decode_tiles, OP_STORE_MATRIX, {PIPE_NONE, 0, 1, 0}},
    {"movmatrix", decode_transpose, 0, {PIPE_SHUFFLE, 1, 1, 0}},
    {0},
};
