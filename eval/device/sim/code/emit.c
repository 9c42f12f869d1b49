#include "eval/device/sim/code/emit.h"

#include "base/rng.h"

Ref emit_value(Decoder *d, CodeValue value) {
  Ref *slot = &d->constants[rng_at(value.bits, value.kind) % CONSTANT_SLOTS];
  const CodeValue *known = &d->code->values.items[*slot];
  if (known->kind == value.kind && known->bits == value.bits && known->rows == value.rows &&
      known->size == value.size)
    return *slot;
  PUSH(d->arena, d->code->values, value);
  return *slot = d->code->values.count - 1;
}

Ref emit_temporary(Decoder *d, uint32_t rows) {
  PUSH(d->arena, d->code->values, (CodeValue){VALUE_VARIABLE, .rows = rows});
  return d->code->values.count - 1;
}

Ref emit_constant(Decoder *d, uint64_t bits) {
  return bits ? emit_value(d, (CodeValue){VALUE_CONSTANT, bits >> 32 ? 2 : 1, .bits = bits}) : ZERO;
}

Ref emit_special(Decoder *d, Special which) {
  return emit_value(d, (CodeValue){VALUE_SPECIAL, .rows = 1, .bits = which});
}

Refs emit_refs(Decoder *d, const Ref *refs, size_t count) {
  return (Refs){count ? arena_copy(d->arena, refs, count * sizeof *refs) : NULL, count};
}

Op *emit_last(Decoder *d) {
  return &d->code->ops.items[d->code->ops.count - 1];
}

Op *emit(Decoder *d, Op op) {
  op.line = d->line;
  op.caller_line =
      d->instruction && d->instruction->caller_line ? d->instruction->caller_line : d->line;
  if (!op.name && d->instruction) op.name = d->instruction->name;
  PUSH(d->scratch, d->code->ops, op);
  return emit_last(d);
}

static Ref widen(Decoder *d, Ref narrow) {
  CodeValue value = d->code->values.items[narrow];
  if (value.rows == 2) return narrow;
  value.rows = 2;
  return value.kind == VALUE_CONSTANT ? emit_value(d, value) : APPLY(d, LANE_PACK32, narrow);
}

Ref emit_lanes(Decoder *d, LaneCode code, const Ref operands[3]) {
  const LaneInfo *info = &lane_infos[code];
  Ref ins[3] = {0};
  for (size_t i = 0; i < 3 && info->in_rows[i]; i++)
    ins[i] = info->in_rows[i] == 2 ? widen(d, operands[i]) : operands[i];
  Ref out = emit_temporary(d, info->out_rows);
  emit(d, (Op){OP_LANES, code, REFS(d, out), .ins = emit_refs(d, ins, 3)});
  return out;
}

Ref emit_with(Decoder *d, LaneCode code, Ref a, uint64_t b) {
  if (lane_infos[code].in_rows[1] == 1) b &= UINT32_MAX;
  return APPLY(d, code, a, emit_constant(d, b));
}

LaneCode lane_sized(LaneCode code, Type type) {
  return code + (type_bits(type) == 64);
}

LaneCode lane_typed(LaneCode code, Type type) {
  return lane_sized(code, type) + 2 * type_infos[type].is_signed;
}

Ref emit_extend(Decoder *d, Ref value, Type type) {
  uint32_t bits = type_bits(type);
  if (bits >= 32) return value;
  return type_infos[type].is_signed ? emit_with(d, LANE_EXTEND_SIGN, value, 32 - bits)
                                    : emit_with(d, LANE_AND, value, (1U << bits) - 1);
}

Ref emit_widen_float(Decoder *d, Ref value, Type type, uint32_t shift) {
  if (type_bits(type) != 16) return value;
  return emit_with(d, type == TYPE_F16 ? LANE_F16_TO_F32 : LANE_BF16_TO_F32, value, shift);
}

Ref emit_narrow_float(Decoder *d, Ref value, Type type) {
  if (type_bits(type) != 16) return value;
  return APPLY(d, type == TYPE_F16 ? LANE_F32_TO_F16 : LANE_F32_TO_BF16, value);
}

Ref emit_flush(Decoder *d, Ref value, Type type) {
  if (type == TYPE_F64) return value;
  return emit_with(d, LANE_FLUSH, value, (type == TYPE_F16 ? 113 : 1) << 23);
}

void emit_trap_if(Decoder *d, Ref condition, Verdict verdict, const char *why) {
  emit(d, (Op){OP_BRANCH, .ins = REFS(d, condition), .negated = true, .target = d->labels.count});
  emit(d, (Op){OP_TRAP, verdict, .name = why});
  PUSH(d->scratch, d->labels, d->code->ops.count);
}
