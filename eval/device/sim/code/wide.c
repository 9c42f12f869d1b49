// Instructions on `.b128`. Such a register is two values of 64 bits, the high one next.
#include "eval/device/sim/code/emit.h"
#include "eval/device/sim/code/matrix.h"
#include "eval/device/sim/code/memory.h"
#include "eval/device/sim/code/operands.h"
#include "eval/device/sim/code/rules.h"

static bool is_wide(const Decoder *d, const PtxOperand *operand) {
  return operand->kind == PTX_REGISTER &&
         d->frame->function->registers.items[operand->index].bits == 128;
}

static PtxOperand half_of(Decoder *d, const PtxOperand *list, uint32_t half) {
  if (list->kind != PTX_LIST || !list->count || list->count % 2)
    return decode_refuse(d), (PtxOperand){.kind = PTX_SINK};
  return (PtxOperand){PTX_LIST, .count = list->count / 2,
                      .items = list->items + half * list->count / 2};
}

static Ref read_half(Decoder *d, size_t index, uint32_t half) {
  const PtxOperand *operand = decode_operand(d, index);
  if (is_wide(d, operand)) return d->frame->registers[operand->index] + half;
  PtxOperand items = half_of(d, operand, half);
  return APPLY(d, LANE_MOVE64, decode_read(d, &items, TYPE_U64));
}

static void write_halves(Decoder *d, const Ref values[2]) {
  const PtxOperand *operand = decode_operand(d, 0);
  for (uint32_t half = 0; half < 2 && operand->kind != PTX_SINK; half++) {
    if (is_wide(d, operand)) {
      APPLY(d, LANE_MOVE64, values[half]);
      emit_last(d)->outs.items[0] = d->frame->registers[operand->index] + half;
    } else {
      PtxOperand items = half_of(d, operand, half);
      decode_write(d, &items, values[half], TYPE_U64);
    }
  }
}

static void decode_move(Decoder *d, uint32_t unused UNUSED) {
  decode_take(d, "b128");
  write_halves(d, (Ref[]){read_half(d, 1, 0), read_half(d, 1, 1)});
}

static void decode_memory(Decoder *d, uint32_t kind) {
  decode_take(d, "b128");
  Op op = decode_access(d, kind);
  Ref ins[5] = {decode_address(d, &op, kind != OP_STORE)}, outs[2];
  size_t count = 1;
  op.size = 16;
  if (op.space == SPACE_PARAM) op.space = SPACE_GENERIC;
  if (kind == OP_ATOMIC) {
    op.code = decode_atomic_code(d);
    op.strong = op.past_l1 = true;
    if (op.code < ATOMIC_EXCH) decode_refuse(d);
  }
  for (uint32_t half = 0; kind != OP_LOAD && half < 2; half++) {
    ins[count++] = read_half(d, kind == OP_STORE ? 1 : 2, half);
    if (kind == OP_ATOMIC) ins[count++] = op.code == ATOMIC_CAS ? read_half(d, 3, half) : ZERO;
  }
  op.ins = emit_refs(d, ins, count);
  if (kind != OP_STORE) op.outs = emit_temporaries(d, outs, 2, TYPE_U64);
  emit(d, op);
  if (kind != OP_STORE) write_halves(d, outs);
}

const Rule wide_rules[] = {
    {"mov", decode_move, 0, {0}},
    {"ld", decode_memory, OP_LOAD, {PIPE_NONE, 0, 1, 0}},
    {"st", decode_memory, OP_STORE, {PIPE_NONE, 0, 1, 0}},
    {"atom", decode_memory, OP_ATOMIC, {PIPE_NONE, 0, 1, 0}},
    {0},
};
