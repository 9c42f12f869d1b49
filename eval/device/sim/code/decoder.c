#include "eval/device/sim/code/decoder.h"

void decode_refuse_for(Decoder *d, const char *what) {
  if (d->code->refusal) return;
  d->code->refusal = NEW(d->arena, Finding, 1);
  finding_set(d->code->refusal, VERDICT_UNSUPPORTED, "%s: the simulator does not support %s",
              place_of(d->source_name, d->line).text, what);
}

void decode_refuse(Decoder *d) {
  const PtxInstruction *instruction = d->instruction;
  const PtxOperand *last = instruction->operands.count > 1 ? &instruction->operands.items[1] : NULL;
  bool special = last && last->kind == PTX_SPECIAL;
  decode_refuse_for(d, text_format(d->scratch, "`%s`", special ? last->name : instruction->name));
}

bool decode_take(Decoder *d, const char *modifier) {
  const Texts *modifiers = &d->instruction->modifiers;
  for (size_t i = 0; i < MIN(modifiers->count, 64); i++)
    if (!(d->taken >> i & 1) && text_equal(modifiers->items[i], modifier)) {
      d->taken |= (uint64_t)1 << i;
      return true;
    }
  return false;
}

int decode_choice(Decoder *d, const char *const *names) {
  for (int i = 0; names[i]; i++)
    if (decode_take(d, names[i])) return i;
  return -1;
}

size_t decode_operand_count(const Decoder *d) {
  return d->instruction->operands.count;
}

const PtxOperand *decode_operand(Decoder *d, size_t index) {
  static const PtxOperand missing = {.kind = PTX_INTEGER};
  if (index < decode_operand_count(d)) return &d->instruction->operands.items[index];
  decode_refuse(d);
  return &missing;
}

const PtxOperand *decode_items(uint32_t *count, const PtxOperand *operand) {
  bool several = (operand->kind == PTX_LIST || operand->kind == PTX_PAIR) && operand->count;
  *count = several ? operand->count : 1;
  return several ? operand->items : operand;
}
