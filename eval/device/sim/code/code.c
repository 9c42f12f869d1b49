#include "eval/device/sim/code/code.h"

#include <stdio.h>

Place place_of(const char *source_name, int line) {
  Place place;
  snprintf(place.text, sizeof place.text, line ? "%s:%d" : "%s", source_name, line);
  return place;
}

bool op_reads_memory(const Op *op) {
  return op->kind == OP_LOAD || op->kind == OP_ATOMIC || op->kind == OP_LOAD_MATRIX ||
         op->kind == OP_MBARRIER || op->kind == OP_COPY || op->kind == OP_BULK;
}

bool op_writes_memory(const Op *op) {
  return op->kind == OP_STORE || op->kind == OP_ATOMIC || op->kind == OP_STORE_MATRIX ||
         op->kind == OP_MBARRIER || op->kind == OP_COPY || op->kind == OP_BULK;
}

bool op_may_touch(const Op *op, Space space) {
  return op->space == space || op->space == SPACE_GENERIC ||
         (op->kind == OP_BULK && space == SPACE_GLOBAL);
}

Code *code_copy(Arena *arena, const Code *code) {
  Code *copy = arena_copy(arena, code, sizeof *code);
  copy->values.items =
      arena_copy(arena, code->values.items, code->values.count * sizeof(CodeValue));
  copy->values.capacity = code->values.count;
  copy->ops.items = arena_copy(arena, code->ops.items, code->ops.count * sizeof(Op));
  copy->undefined.count = copy->undefined.capacity = 0;
  copy->optimised = NULL;
  return copy;
}

uint32_t code_shared_bytes(const Code *code) {
  if (code->shared.count < 3) return 0;
  const SharedVariable *last = &code->shared.items[code->shared.count - 2];
  return last->offset + last->size - SHARED_RESERVED;
}
