#include "eval/device/sim/code/closure.h"

Closure closure_begin(Arena *arena, const Code *code, bool through_memory) {
  Closure closure = {arena, code, .through_memory = through_memory};
  closure.definitions = NEW(arena, Indices, code->values.count);
  closure.has_value = NEW(arena, bool, code->values.count);
  closure.has_op = NEW(arena, bool, code->ops.count);
  for (uint32_t i = 0; i < code->ops.count; i++)
    for (uint32_t j = 0; j < code->ops.items[i].outs.count; j++)
      PUSH(arena, closure.definitions[code->ops.items[i].outs.items[j]], i);
  return closure;
}

void closure_add_op(Closure *closure, uint32_t op) {
  if (closure->has_op[op]) return;
  closure->has_op[op] = true;
  PUSH(closure->arena, closure->pending, op);
}

void closure_add_value(Closure *closure, Ref value) {
  if (closure->has_value[value]) return;
  closure->has_value[value] = true;
  for (size_t i = 0; i < closure->definitions[value].count; i++)
    closure_add_op(closure, closure->definitions[value].items[i]);
}

static bool orders_shared_memory(const Op *op) {
  return op->kind == OP_BARRIER || op->kind == OP_COMMIT || op->kind == OP_WAIT ||
         (op->kind == OP_EXCHANGE && op->code == EXCHANGE_SYNC);
}

static void add_space(Closure *closure, Space space) {
  if (closure->has_space[space]) return;
  closure->has_space[space] = true;
  for (uint32_t i = 0; i < closure->code->ops.count; i++) {
    const Op *op = &closure->code->ops.items[i];
    if ((op_writes_memory(op) && op_may_touch(op, space)) ||
        (space == SPACE_SHARED && orders_shared_memory(op)))
      closure_add_op(closure, i);
  }
}

void closure_complete(Closure *closure) {
  while (closure->pending.count) {
    const Op *op = &closure->code->ops.items[closure->pending.items[--closure->pending.count]];
    for (uint32_t i = 0; i < op->ins.count; i++) closure_add_value(closure, op->ins.items[i]);
    if (!closure->through_memory) continue;
    if (op->kind == OP_BARRIER) add_space(closure, SPACE_SHARED);
    for (Space space = SPACE_SHARED; space <= SPACE_LOCAL; space++)
      if (op_reads_memory(op) && op_may_touch(op, space)) add_space(closure, space);
  }
}
