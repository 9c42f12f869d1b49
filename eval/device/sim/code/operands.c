#include "eval/device/sim/code/operands.h"

#include "eval/device/sim/code/emit.h"
#include "eval/device/sim/code/special.h"
#include "eval/device/sim/lanes/scalar.h"

static Ref register_value(Decoder *d, const PtxOperand *operand) {
  uint32_t bits = d->frame->function->registers.items[operand->index].bits;
  if (bits > 64 || operand->name) decode_refuse(d);
  return d->frame->registers[operand->index];
}

uint64_t decode_variable_address(Decoder *d, uint32_t index) {
  if (d->addresses[index]) return d->addresses[index];
  for (size_t i = d->frame->locals.count; i-- > 0;)
    if (d->frame->locals.items[i].variable == index) return d->frame->locals.items[i].address;
  const PtxVariable *variable = &d->module->variables.items[index];
  uint64_t align = MAX(variable->align, 8);
  uint64_t offset = (d->code->local_bytes + align - 1) / align * align;
  if (offset + variable->size > 512 * KIB)
    decode_refuse(d);
  else
    d->code->local_bytes = offset + variable->size;
  LocalVariable placement = {index, (uint64_t)LOCAL_WINDOW << 32 | offset};
  PUSH(d->scratch, d->frame->locals, placement);
  return placement.address;
}

static uint64_t literal(const PtxOperand *operand, Type type) {
  if (type == TYPE_PRED) return truth(operand->bits);
  if (operand->kind == PTX_INTEGER || !type_is_float(type)) return operand->bits;
  Type written = operand->kind == PTX_FLOAT32 ? TYPE_F32 : TYPE_F64;
  if (written == type) return operand->bits;
  return number_convert(operand->bits, conversion(type, written, ROUND_NEAREST, false));
}

static Ref read_register(Decoder *d, const PtxOperand *operand, Type type) {
  Ref value = register_value(d, operand);
  if (operand->bits) value = emit_with(d, lane_sized(LANE_ADD, type), value, operand->bits);
  if (operand->negated && type != TYPE_PRED) decode_refuse(d);
  return operand->negated ? emit_with(d, LANE_XOR, value, UINT32_MAX) : value;
}

// `{a, b}` as one wider value.
static Ref pack(Decoder *d, const PtxOperand *items, uint32_t count, uint32_t bits) {
  static const Type by_bytes[] = {[1] = TYPE_U8, [2] = TYPE_U16, [4] = TYPE_U32, [8] = TYPE_U64};
  if (count == 1) return decode_read(d, items, by_bytes[bits / 8]);
  if (count % 2 || bits < 16) return decode_refuse(d), ZERO;
  Ref low = pack(d, items, count / 2, bits / 2);
  Ref high = pack(d, items + count / 2, count / 2, bits / 2);
  if (bits > 16) return APPLY(d, bits == 64 ? LANE_PACK32 : LANE_PACK16, low, high);
  return APPLY(d, LANE_PERMUTE, low, high, emit_constant(d, 0x4040));
}

Ref decode_read(Decoder *d, const PtxOperand *operand, Type type) {
  uint64_t width = type_bits(type) == 64 ? UINT64_MAX : UINT32_MAX;
  switch (operand->kind) {
  case PTX_REGISTER: return read_register(d, operand, type);
  case PTX_SPECIAL: return decode_special(d, operand->name);
  case PTX_INTEGER:
  case PTX_FLOAT32:
  case PTX_FLOAT64: return emit_constant(d, literal(operand, type) & width);
  case PTX_VARIABLE:
    return emit_constant(d, (decode_variable_address(d, operand->index) + operand->bits) & width);
  case PTX_FUNCTION: return emit_constant(d, FUNCTION_ADDRESS(operand->index));
  case PTX_LIST: return pack(d, operand->items, operand->count, type_bits(type));
  case PTX_SINK: return ZERO;
  default: return decode_refuse(d), ZERO;
  }
}

Ref decode_input(Decoder *d, size_t index, Type type) {
  return decode_read(d, decode_operand(d, index), type);
}

static void unpack(Decoder *d, const PtxOperand *items, uint32_t count, Ref value, uint32_t bits) {
  if (count == 1) {
    decode_write(d, items, value, bits == 64 ? TYPE_U64 : TYPE_U32);
  } else if (count % 2 || bits < 16) {
    decode_refuse(d);
  } else {
    uint32_t half = bits / 2, mask = (uint32_t)(((uint64_t)1 << half) - 1);
    unpack(d, items, count / 2, emit_with(d, LANE_AND, value, mask), half);
    Ref high = bits == 64 ? APPLY(d, LANE_HIGH, value) : emit_with(d, LANE_SHR, value, half);
    unpack(d, items + count / 2, count / 2, high, half);
  }
}

// Has the last op write `to` in place of a temporary.
static bool redirect(Decoder *d, Ref temporary, Ref to) {
  const CodeValue *values = d->code->values.items;
  if (temporary < d->first_temporary || values[temporary].rows != values[to].rows) return false;
  Refs outs = emit_last(d)->outs;
  for (uint32_t i = 0; i < outs.count; i++)
    if (outs.items[i] == temporary) {
      outs.items[i] = to;
      return true;
    }
  return false;
}

void decode_write(Decoder *d, const PtxOperand *operand, Ref value, Type type) {
  if (operand->kind == PTX_LIST) unpack(d, operand->items, operand->count, value, type_bits(type));
  if (operand->kind == PTX_LIST || operand->kind == PTX_SINK) return;
  if (operand->kind != PTX_REGISTER) {
    decode_refuse(d);
    return;
  }
  Ref to = register_value(d, operand);
  bool wide = d->code->values.items[to].rows == 2;
  if (wide && type_bits(type) < 64)
    value = APPLY(d, type_infos[type].is_signed ? LANE_WIDEN_SIGNED : LANE_PACK32, value);
  if (!redirect(d, value, to)) redirect(d, APPLY(d, LANE_MOVE + wide, value), to);
}

void decode_output(Decoder *d, Ref value, Type type) {
  decode_write(d, decode_operand(d, 0), value, type);
}

void decode_output_pair(Decoder *d, Ref value, Type type, Ref predicate) {
  const PtxOperand *operand = decode_operand(d, 0);
  bool pair = operand->kind == PTX_PAIR;
  decode_write(d, pair ? operand->items : operand, value, type);
  if (pair) decode_write(d, operand->items + 1, predicate, TYPE_PRED);
}
