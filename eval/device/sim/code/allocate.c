#include "eval/device/sim/code/allocate.h"

#include "eval/device/sim/code/flow.h"

void propagate_constants(Code *code) {
  SCOPED Arena arena = {0};
  uint32_t *writes = NEW(&arena, uint32_t, code->values.count);
  Ref *originals = NEW(&arena, Ref, code->values.count);
  for (Ref i = 0; i < code->values.count; i++) originals[i] = i;
  for (Op *op = code->ops.items; op < code->ops.items + code->ops.count; op++)
    for (uint32_t i = 0; i < op->outs.count; i++) writes[op->outs.items[i]]++;
  for (Op *op = code->ops.items; op < code->ops.items + code->ops.count; op++) {
    if (op->kind != OP_LANES || (op->code != LANE_MOVE && op->code != LANE_MOVE64)) continue;
    Ref from = originals[op->ins.items[0]], to = op->outs.items[0];
    const CodeValue *source = &code->values.items[from];
    if (writes[to] > 1 || source->kind == VALUE_VARIABLE) continue;
    if (source->rows != code->values.items[to].rows && from != ZERO) continue;
    originals[to] = from;
    *op = (Op){OP_NONE, .instructions = op->instructions, .line = op->line,
               .caller_line = op->caller_line};
  }
  for (Op *op = code->ops.items; op < code->ops.items + code->ops.count; op++)
    for (uint32_t i = 0; i < op->ins.count; i++) op->ins.items[i] = originals[op->ins.items[i]];
}

// The ops across which a value must keep its rows.
typedef struct {
  bool used;
  uint32_t first, last;
  Indices exposed; // blocks that read it before they write it
  Indices written; // blocks
} LiveRange;

static void cover(LiveRange *range, uint32_t op) {
  range->first = range->used ? MIN(range->first, op) : op;
  range->last = MAX(range->last, op);
  range->used = true;
}

static bool ends_with(const Indices *indices, uint32_t index) {
  return indices->count && indices->items[indices->count - 1] == index;
}

static LiveRange *find_uses(Arena *arena, const Code *code, const Flow *flow) {
  LiveRange *ranges = NEW(arena, LiveRange, code->values.count);
  for (uint32_t i = 0; i < code->ops.count; i++) {
    const Op *op = &code->ops.items[i];
    uint32_t block = flow->block_of[i];
    for (uint32_t j = 0; j < op->ins.count; j++) {
      LiveRange *range = &ranges[op->ins.items[j]];
      cover(range, i);
      if (!ends_with(&range->written, block) && !ends_with(&range->exposed, block))
        PUSH(arena, range->exposed, block);
    }
    for (uint32_t j = 0; j < op->outs.count; j++) {
      LiveRange *range = &ranges[op->outs.items[j]];
      cover(range, i);
      if (!ends_with(&range->written, block)) PUSH(arena, range->written, block);
    }
  }
  return ranges;
}

// For each block, the last value that was found to be written there, and to be live at its start.
typedef struct {
  Ref *writes, *enters;
  uint32_t *stack;
} Marks;

// Follows a value back from its reads to its writes. True if it gets to the start of the code.
static bool extend_range(LiveRange *range, Ref value, const Flow *flow, Marks marks) {
  size_t depth = 0;
  for (size_t i = 0; i < range->written.count; i++) marks.writes[range->written.items[i]] = value;
  for (size_t i = 0; i < range->exposed.count; i++)
    marks.enters[marks.stack[depth++] = range->exposed.items[i]] = value;
  while (depth) {
    const BasicBlock *block = &flow->blocks[marks.stack[--depth]];
    cover(range, block->first);
    EACH_VALUE (previous, block->previous) {
      cover(range, flow->blocks[previous].end - 1);
      if (marks.writes[previous] != value && marks.enters[previous] != value)
        marks.enters[marks.stack[depth++] = previous] = value;
    }
  }
  return marks.enters[0] == value;
}

// A linear scan.
static void share_rows(Code *code, Arena *arena, const Indices *born, const Indices *dead) {
  Indices spare[3] = {0};
  int live = 0;
  for (size_t op = 0; op < code->ops.count; op++) {
    for (size_t i = 0; i < born[op].count; i++) {
      CodeValue *value = &code->values.items[born[op].items[i]];
      Indices *rows = &spare[value->rows];
      value->row =
          rows->count ? rows->items[--rows->count] : (code->row_count += value->rows) - value->rows;
      live += value->rows;
    }
    code->registers = MAX(code->registers, live);
    for (size_t i = 0; i < dead[op].count; i++) {
      const CodeValue *value = &code->values.items[dead[op].items[i]];
      PUSH(arena, spare[value->rows], value->row);
      live -= value->rows;
    }
  }
}

static const uint32_t *list_data_rows(Arena *arena, const Op *op) {
  bool loads = op->kind == OP_LOAD;
  const uint32_t *values = op->rows + !loads;
  if (op->size != 8 * (loads ? op->outs.count : op->ins.count - 1)) return values;
  uint32_t *rows = NEW(arena, uint32_t, op->size / 4);
  for (uint32_t i = 0; i < op->size / 4; i++) rows[i] = values[i / 2] + i % 2;
  return rows;
}

static void list_rows(Code *code, Arena *arena) {
  for (Op *op = code->ops.items; op < code->ops.items + code->ops.count; op++) {
    uint32_t *rows = NEW(arena, uint32_t, op->outs.count + op->ins.count);
    op->rows = rows;
    for (uint32_t i = 0; i < op->outs.count; i++)
      *rows++ = code->values.items[op->outs.items[i]].row;
    for (uint32_t i = 0; i < op->ins.count; i++) *rows++ = code->values.items[op->ins.items[i]].row;
    if (op->kind == OP_LOAD || op->kind == OP_STORE) op->data_rows = list_data_rows(arena, op);
  }
}

void allocate_rows(Code *code, Arena *arena) {
  SCOPED Arena scratch = {0};
  Flow flow = flow_build(&scratch, &code->ops);
  LiveRange *ranges = find_uses(&scratch, code, &flow);
  Marks marks = {NEW(&scratch, Ref, flow.count), NEW(&scratch, Ref, flow.count),
                 NEW(&scratch, uint32_t, flow.count)};
  Indices *born = NEW(&scratch, Indices, code->ops.count);
  Indices *dead = NEW(&scratch, Indices, code->ops.count);
  code->row_count = code->values.items[ZERO].rows;
  for (Ref i = ZERO + 1; i < code->values.count; i++) {
    CodeValue *value = &code->values.items[i];
    if (!ranges[i].used) {
      *value = (CodeValue){VALUE_VARIABLE, .rows = value->rows};
    } else if (value->kind != VALUE_VARIABLE) {
      value->row = code->row_count;
      code->row_count += value->rows;
    } else {
      if (extend_range(&ranges[i], i, &flow, marks)) PUSH(arena, code->undefined, i);
      value->first = ranges[i].first;
      value->last = ranges[i].last;
      PUSH(&scratch, born[value->first], i);
      PUSH(&scratch, dead[value->last], i);
    }
  }
  share_rows(code, &scratch, born, dead);
  list_rows(code, arena);
  code->registers = MIN(code->registers + 8, 255);
}
