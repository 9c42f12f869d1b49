// Hopper's `wgmma`. Each warp of the four works out its own 16 rows at once, as loads of tiles and
// `mma`s.
#include "eval/device/sim/code/emit.h"
#include "eval/device/sim/code/matrix.h"
#include "eval/device/sim/code/operands.h"
#include "eval/device/sim/code/rules.h"
#include "eval/device/sim/code/special.h"

enum { WARP_ROWS = 16, COLUMNS = 32, MAX_N = 256, MAX_REGISTERS = 16 };

// A matrix in shared memory, as a descriptor gives it. All are in bytes.
typedef struct {
  Ref start, leading, stride;
  Ref log_width, swizzled; // of a row of the pattern; and whether that is more than 16
  bool transposed;         // neighbours in memory are in different lines
} Descriptor;

static Ref field(Decoder *d, Ref word, uint32_t shift) {
  return emit_with(d, LANE_SHL, emit_with(d, LANE_AND, emit_with(d, LANE_SHR, word, shift), 0x3FFF),
                   4);
}

static Descriptor read_descriptor(Decoder *d, size_t index, bool transposed) {
  Ref low = decode_input(d, index, TYPE_U64), high = APPLY(d, LANE_HIGH, low),
      mode = emit_with(d, LANE_SHR, high, 30);
  emit_trap_if(d, emit_with(d, LANE_AND, high, 7 << 17), VERDICT_UNSUPPORTED,
               "gives `wgmma` a base offset, which the simulator does not support");
  Ref log_width =
      emit_with(d, LANE_AND,
                APPLY(d, LANE_SHR, emit_constant(d, 0x5674), emit_with(d, LANE_SHL, mode, 2)), 7);
  return (Descriptor){field(d, low, 0),
                      field(d, low, 16),
                      field(d, high, 0),
                      log_width,
                      APPLY(d, LANE_LESS, ZERO, mode),
                      transposed};
}

// Of the 16 bytes that start at `byte` of the `row`th row in memory.
static Ref address_in(Decoder *d, const Descriptor *matrix, Ref row, Ref byte) {
  // Without a swizzle, a transposed matrix has the two steps the other way round.
  Ref usual = matrix->transposed ? matrix->swizzled : emit_constant(d, UINT32_MAX);
  Ref down = APPLY(d, LANE_SELECT, matrix->stride, matrix->leading, usual);
  Ref across = APPLY(d, LANE_SELECT, matrix->leading, matrix->stride, usual);
  Ref last = emit_with(d, LANE_SUB, APPLY(d, LANE_SHL, emit_constant(d, 1), matrix->log_width), 1);
  // What is the same for each tile comes first, so that it is worked out once.
  Ref line = emit_with(d, LANE_AND, decode_special(d, "%laneid"), 7);
  Ref address = APPLY(d, LANE_ADD, APPLY(d, LANE_SHL, line, matrix->log_width), matrix->start);
  address = APPLY(d, LANE_MAD, APPLY(d, LANE_SHR, byte, matrix->log_width), across, address);
  address = APPLY(d, LANE_ADD, address, APPLY(d, LANE_AND, byte, last));
  address = APPLY(d, LANE_MAD, emit_with(d, LANE_SHR, row, 3), down, address);
  return APPLY(d, LANE_SWIZZLE, address, emit_with(d, LANE_AND, last, ~15U));
}

static void load_fragment(Ref *values, Decoder *d, const Descriptor *matrix,
                          const Fragment *fragment, Ref first_line) {
  for (uint32_t i = 0; i < fragment_registers(fragment); i += 4) {
    uint32_t count = MIN(fragment_registers(fragment) - i, 4);
    Ref corner[2];
    emit_tile_corners(corner, d, fragment, i, count, matrix->transposed);
    corner[0] = APPLY(d, LANE_ADD, corner[0], first_line);
    Ref byte = emit_with(d, LANE_MAD, corner[!matrix->transposed], type_bits(fragment->type) / 8);
    Refs address = REFS(d, address_in(d, matrix, corner[matrix->transposed], byte));
    emit(d,
         (Op){OP_LOAD_MATRIX, matrix->transposed, emit_temporaries(d, values + i, count, TYPE_U32),
              address, .space = SPACE_SHARED, .size = 16, .hidden = true});
  }
}

// Those of a register's elements.
static uint32_t sign_bits(Type type) {
  return type_bits(type) == 8 ? 0x80808080 : type_bits(type) == 16 ? 0x80008000 : 0x80000000;
}

static int64_t immediate(Decoder *d, size_t index, int64_t otherwise) {
  return index < decode_operand_count(d) ? (int64_t)decode_operand(d, index)->bits : otherwise;
}

// d, a, b, whether to add d[, the signs of a and b[, whether a is transposed], whether b is]
static void multiply(Decoder *d, MatrixShape shape) {
  uint32_t a_count, d_count, done = 0;
  const PtxOperand *a_items = decode_items(&a_count, decode_operand(d, 1));
  const PtxOperand *d_items = decode_items(&d_count, decode_operand(d, 0));
  bool in_registers = a_count == 4, saturates = decode_take(d, "satfinite");
  bool negates = (immediate(d, 4, 1) == 1) != (immediate(d, 5, 1) == 1);
  Descriptor b = read_descriptor(d, 2, immediate(d, in_registers ? 6 : 7, 0));
  Ref adds = decode_input(d, 3, TYPE_PRED), ins[3 * MAX_REGISTERS], outs[MAX_REGISTERS];
  for (uint32_t column = 0; column < shape.n; column += COLUMNS) {
    MatrixShape part = {WARP_ROWS, MIN(shape.n - column, COLUMNS), shape.k};
    MmaShape *gemm = NEW(d->arena, MmaShape, 1);
    if (!decode_fragment(&gemm->a, d, 'a', part, d->types[1]) ||
        !decode_fragment(&gemm->b, d, 'b', part, d->types[2]) ||
        !decode_fragment(&gemm->c, d, 'c', part, d->types[0]))
      return;
    *gemm = (MmaShape){gemm->a, gemm->b, gemm->c, gemm->c, saturates};
    uint32_t count = 4 + fragment_registers(&gemm->b), results = fragment_registers(&gemm->d);
    if (fragment_registers(&gemm->a) != 4 || done + results > d_count) {
      decode_refuse(d);
      return;
    }
    for (uint32_t i = 0; !column && in_registers && i < 4; i++)
      ins[i] = decode_read(d, &a_items[i], TYPE_U32);
    if (!column && !in_registers) {
      Descriptor a = read_descriptor(d, 1, immediate(d, 6, 0));
      Ref warp = emit_with(d, LANE_AND, decode_special(d, "%warpid"), 3);
      load_fragment(ins, d, &a, &gemm->a, emit_with(d, LANE_MAD, warp, WARP_ROWS));
    }
    for (uint32_t i = 0; !column && negates && i < 4; i++)
      ins[i] = emit_with(d, LANE_XOR, ins[i], sign_bits(gemm->a.type));
    load_fragment(ins + 4, d, &b, &gemm->b, emit_constant(d, column));
    for (uint32_t i = 0; i < results; i++)
      ins[count++] = APPLY(d, LANE_AND, decode_read(d, &d_items[done + i], TYPE_U32), adds);
    emit(d, (Op){OP_MMA, .outs = emit_temporaries(d, outs, results, TYPE_U32),
                 .ins = emit_refs(d, ins, count), .gemm = gemm});
    for (uint32_t i = 0; i < results; i++) decode_write(d, &d_items[done++], outs[i], TYPE_U32);
  }
}

// Libraries let one thread release a buffer once it has waited, so a wait is for all four warps.
static void emit_warpgroup_barrier(Decoder *d) {
  Ref group = emit_with(d, LANE_SHR, decode_special(d, "%warpid"), 2);
  Refs ins =
      REFS(d, emit_with(d, LANE_ADD, group, NAMED_BARRIERS), emit_constant(d, 4 * LANES), ZERO);
  emit(d, (Op){OP_BARRIER, .ins = ins, .hidden = true});
}

static void decode_warpgroup(Decoder *d, uint32_t unused UNUSED) {
  decode_take(d, "sync");
  decode_take(d, "aligned");
  enum { MULTIPLY, WAIT, COMMIT };
  int form = CHOICE(d, "mma_async", "wait_group", "commit_group", "fence");
  if (form == COMMIT || form == WAIT)
    emit(d, (Op){OP_WGMMA_GROUP, .code = form == WAIT ? immediate(d, 0, 0) : CLOSES_GROUP});
  if (form == WAIT) emit_warpgroup_barrier(d);
  if (form != MULTIPLY) return;
  MatrixShape shape = decode_shape(d, MAX_N);
  if (shape.m != 4 * WARP_ROWS) decode_refuse(d);
  multiply(d, shape);
  // The four warps share one reading of B.
  uint32_t a_count, bits = shape.k * type_bits(d->types[1]);
  decode_items(&a_count, decode_operand(d, 1));
  d->cost = (Cost){PIPE_WARPGROUP, (float)(WARP_ROWS * shape.n * bits) / 16, 1, 0};
  emit_last(d)->operand_bytes = (shape.n + (a_count == 4 ? 0 : shape.m)) * bits / 8 / 4;
}

const Rule warpgroup_rules[] = {{"wgmma", decode_warpgroup, 0, {PIPE_NONE, 0, 1, 0}}, {0}};
