// What depends on what.
#include "eval/device/sim/code/passes.h"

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

// The branches that decide whether each block runs.
static Indices *find_controls(Arena *arena, const Flow *flow, const uint32_t *postdominators) {
  Indices *controls = NEW(arena, Indices, flow->count + 1);
  for (uint32_t i = 0; i < flow->count; i++) {
    const BasicBlock *block = &flow->blocks[i];
    for (size_t j = 0; block->next.count > 1 && j < block->next.count; j++)
      for (uint32_t at = block->next.items[j]; at != postdominators[i]; at = postdominators[at])
        PUSH(arena, controls[at], block->end - 1);
  }
  return controls;
}

// The operands that say where an op goes in global memory; none if it is to leave no trace.
static Refs traced_operands(const Op *op, bool with_loads) {
  bool copies = op->kind == OP_COPY;
  bool stores = op->kind == OP_STORE || op->kind == OP_ATOMIC ||
                (op->kind == OP_BULK && op->code & BULK_STORES);
  bool loads = op_reads_memory(op) && op->kind != OP_MBARRIER;
  if (!(copies || op_may_touch(op, SPACE_GLOBAL)) || !(stores || (loads && with_loads)))
    return (Refs){0};
  return op->kind == OP_BULK ? op->ins : (Refs){op->ins.items + copies, 1};
}

static void close_over_control(Closure *closure, const Flow *flow, const Indices *controls,
                               bool with_loads) {
  bool *has_block = NEW(closure->arena, bool, flow->count);
  do {
    closure_complete(closure);
    for (uint32_t i = 0; i < closure->code->ops.count; i++) {
      Refs traced = traced_operands(&closure->code->ops.items[i], with_loads);
      uint32_t block = flow->block_of[i];
      for (uint32_t j = 0; j < traced.count; j++) closure_add_value(closure, traced.items[j]);
      if (has_block[block] || !(traced.count || closure->has_op[i])) continue;
      has_block[block] = true;
      for (size_t j = 0; j < controls[block].count; j++)
        closure_add_op(closure, controls[block].items[j]);
    }
  } while (closure->pending.count);
}

static Op trace_of(Op op, Refs address) {
  if (op.kind == OP_BULK) return op.code |= BULK_TRACES, op;
  bool copy = op.kind == OP_COPY;
  return (Op){.kind = OP_TOUCH,
              .code = op.kind == OP_STORE || op.kind == OP_ATOMIC,
              .ins = address,
              .space = copy ? SPACE_GLOBAL : op.space,
              .size = op.size,
              .offset = copy ? 0 : op.offset,
              .strong = op.kind == OP_ATOMIC,
              .instructions = 1,
              .line = op.line};
}

Code *code_copy(Arena *arena, const Code *code) {
  Code *copy = arena_copy(arena, code, sizeof *code);
  copy->values.items = arena_copy(arena, code->values.items, code->values.count * sizeof(Value));
  copy->values.capacity = code->values.count;
  copy->ops.items = arena_copy(arena, code->ops.items, code->ops.count * sizeof(Op));
  copy->undefined.count = copy->undefined.capacity = 0;
  copy->optimised = NULL;
  return copy;
}

Code *code_slice(Arena *arena, const Code *code, bool with_loads) {
  Arena scratch = {0};
  Flow flow = flow_build(&scratch, &code->ops);
  uint32_t *postdominators = flow_postdominators(&scratch, &flow);
  Closure closure = closure_begin(&scratch, code, true);
  close_over_control(&closure, &flow, find_controls(&scratch, &flow, postdominators), with_loads);

  Code *slice = code_copy(arena, code);
  for (uint32_t i = 0; i < code->ops.count; i++) {
    Op *op = &slice->ops.items[i];
    uint32_t join = postdominators[flow.block_of[i]];
    Refs traced = traced_operands(op, with_loads);
    op->instructions = 1;
    if (closure.has_op[i] || (op->kind == OP_BRANCH && !op->ins.count)) continue;
    if (traced.count)
      *op = trace_of(*op, traced);
    else if (op->kind == OP_BRANCH && join < flow.count)
      *op = (Op){OP_BRANCH, .target = flow.blocks[join].first};
    else if (op->kind == OP_BRANCH || op->kind == OP_EXIT || op->kind == OP_TRAP)
      *op = (Op){OP_EXIT, .instructions = 1};
    else
      *op = (Op){.kind = OP_NONE};
  }
  slice->uses_shared = closure.has_space[SPACE_SHARED];
  flow_arrange(slice, arena);
  allocate_rows(slice, arena);
  arena_free(&scratch);
  return slice;
}
