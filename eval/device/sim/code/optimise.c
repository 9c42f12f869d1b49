#include "eval/device/sim/code/optimise.h"

#include <stdlib.h>
#include <string.h>

#include "base/rng.h"
#include "eval/device/sim/code/allocate.h"
#include "eval/device/sim/exec/block.h"
#include "eval/device/sim/lanes/units.h"

// Each invariant takes rows in every resident warp, of which blocks that wait for others have many.
enum { MAX_INVARIANTS = 2048, MAX_RESIDENT_INVARIANTS = 64, EXPRESSION_SLOTS = 1 << 12 };
enum { SCHEDULE_WINDOW = 64 };

// What is known of a value at the op that the pass has reached. Ops are numbered from 1.
typedef struct {
  uint32_t writes, reads;
  bool undefined;
  uint32_t written_at;
} ValueFacts;

typedef struct {
  Arena *arena, *scratch;
  Code *code;
  VEC(ValueFacts) facts;
  uint32_t block_start;                   // the number of the basic block's first op
  uint32_t expressions[EXPRESSION_SLOTS]; // the latest op with each hash
  Ref fixed[EXPRESSION_SLOTS];            // the latest constant or invariant with each hash
} Optimiser;

static const CodeValue *value_of(const Optimiser *o, Ref ref) {
  return &o->code->values.items[ref];
}

static bool is_copy(const Op *op) {
  return op->kind == OP_LANES && (op->code == LANE_MOVE || op->code == LANE_MOVE64);
}

// Whether one op gives the value, before any reads it. Of two such values, a copy cannot outlive
// the original.
static bool is_single(const Optimiser *o, Ref ref) {
  return o->facts.items[ref].writes <= 1 && !o->facts.items[ref].undefined;
}

// Whether `operand` still holds what it held when `result` was worked out from it.
static bool still_holds(const Optimiser *o, Ref operand, Ref result) {
  uint32_t number = o->facts.items[result].written_at;
  return (is_single(o, operand) && is_single(o, result)) ||
         (number >= o->block_start && o->facts.items[operand].written_at < number);
}

static Ref original_of(const Optimiser *o, Ref ref) {
  const Op *op = o->facts.items[ref].written_at
                     ? &o->code->ops.items[o->facts.items[ref].written_at - 1]
                     : NULL;
  return op && is_copy(op) && still_holds(o, op->ins.items[0], ref) ? op->ins.items[0] : ref;
}

static void become(Op *op, LaneCode code, Ref a, Ref b, Ref c) {
  op->code = code;
  memcpy(op->ins.items, (Ref[]){a, b, c}, 3 * sizeof(Ref));
}

static void become_copy(Op *op, Ref source) {
  become(op, LANE_MOVE + (lane_infos[op->code].out_rows == 2), source, ZERO, ZERO);
}

static Ref add_value(Optimiser *o, CodeValue value) {
  PUSH(o->arena, o->code->values, value);
  PUSH(o->scratch, o->facts, (ValueFacts){0});
  return o->code->values.count - 1;
}

static Ref constant(Optimiser *o, uint64_t bits, uint32_t rows) {
  Ref *slot = &o->fixed[rng_at(bits, rows) % EXPRESSION_SLOTS];
  const CodeValue *known = value_of(o, *slot);
  if (known->kind != VALUE_CONSTANT || known->bits != bits || known->rows < rows)
    *slot = add_value(o, (CodeValue){VALUE_CONSTANT, rows, .bits = bits});
  return *slot;
}

static bool is_constant(const Optimiser *o, Ref ref, uint32_t bits) {
  return value_of(o, ref)->kind == VALUE_CONSTANT && value_of(o, ref)->bits == bits;
}

static uint64_t hash_of(const Op *op) {
  const Ref *ins = op->ins.items;
  return rng_at((uint64_t)ins[0] << 32 | ins[1], (uint64_t)ins[2] << 32 | op->code);
}

static Ref fold(Optimiser *o, const Op *op) {
  Row in[3][2], out[2] = {0};
  for (size_t i = 0; i < 3; i++) row_fill(in[i], value_of(o, op->ins.items[i])->bits, 2);
  lanes_available(0)->functions[op->code](out, in[0], in[1], in[2]);
  return constant(o, out[0].lane[0] | (uint64_t)out[1].lane[0] << 32,
                  lane_infos[op->code].out_rows);
}

// Replaces an op whose result is the same in every block of a launch.
static void hoist(Optimiser *o, Op *op) {
  Code *code = o->code;
  Invariant invariant = {.code = op->code};
  bool constants = true;
  for (size_t i = 0; i < 3; i++) {
    const CodeValue *value = value_of(o, op->ins.items[i]);
    if (value->kind == VALUE_VARIABLE || value_differs_by_block(value)) return;
    constants &= value->kind == VALUE_CONSTANT;
    invariant.operands[i] = *value;
    invariant.refs[i] = op->ins.items[i];
  }
  if (constants) {
    become_copy(op, fold(o, op));
    return;
  }
  Ref *slot = &o->fixed[hash_of(op) % EXPRESSION_SLOTS];
  const CodeValue *value = value_of(o, *slot);
  const Invariant *known =
      value->kind == VALUE_INVARIANT ? &code->invariants.items[value->bits] : NULL;
  if (!known || known->code != op->code ||
      memcmp(known->refs, op->ins.items, sizeof known->refs) != 0) {
    if (code->invariants.count >= (code->communicates ? MAX_RESIDENT_INVARIANTS : MAX_INVARIANTS))
      return;
    *slot = add_value(o, (CodeValue){VALUE_INVARIANT, lane_infos[op->code].out_rows,
                                     .bits = code->invariants.count});
    PUSH(o->arena, code->invariants, invariant);
  }
  become_copy(op, *slot);
}

// The lane function that gave `ref` its value, if its operands still have theirs.
static const Op *definition_of(const Optimiser *o, Ref ref) {
  uint32_t number = o->facts.items[ref].written_at;
  const Op *op = number ? &o->code->ops.items[number - 1] : NULL;
  if (!op || op->kind != OP_LANES || op->rounding) return NULL;
  for (size_t i = 0; i < 3; i++)
    if (!still_holds(o, op->ins.items[i], ref)) return NULL;
  return op;
}

static void reuse(Optimiser *o, Op *op, uint32_t number) {
  uint32_t *slot = &o->expressions[hash_of(op) % EXPRESSION_SLOTS];
  const Op *known = *slot >= o->block_start ? &o->code->ops.items[*slot - 1] : NULL;
  if (known && definition_of(o, known->outs.items[0]) == known && known->code == op->code &&
      memcmp(known->ins.items, op->ins.items, 3 * sizeof(Ref)) == 0)
    become_copy(op, known->outs.items[0]);
  else
    *slot = number;
}

// The log of a constant power of two from 2 to 2³⁰, or 0.
static uint32_t shift_for(const Optimiser *o, Ref ref) {
  const CodeValue *value = value_of(o, ref);
  bool is_power = value->kind == VALUE_CONSTANT && value->bits && value->bits < INT32_MAX &&
                  !(value->bits & (value->bits - 1));
  return is_power ? __builtin_ctzll(value->bits) : 0;
}

// Makes cheaper what the decoder or the compiler wrote in a general form.
static void simplify(Optimiser *o, Op *op) {
  Ref a = op->ins.items[0], b = op->ins.items[1], c = op->ins.items[2];
  const Op *inner = definition_of(o, a);
  switch (op->code) {
  case LANE_AND:
    if (is_constant(o, b, UINT32_MAX)) become_copy(op, a);
    break;
  case LANE_ADD:
  case LANE_OR:
  case LANE_XOR:
  case LANE_SHR:
    if (is_constant(o, b, 0)) become_copy(op, a);
    break;
  case LANE_SELECT:
    if (is_constant(o, c, UINT32_MAX) || is_constant(o, c, 0))
      become_copy(op, is_constant(o, c, 0) ? b : a);
    break;
  case LANE_MOVE:
  case LANE_HIGH:
    if (inner && inner->code == LANE_PACK32)
      become_copy(op, inner->ins.items[op->code == LANE_HIGH]);
    break;
  case LANE_WIDE:
  case LANE_WIDE_SIGNED:
    if (shift_for(o, b))
      become(op, LANE_INDEX + (op->code == LANE_WIDE_SIGNED), a, constant(o, shift_for(o, b), 1),
             ZERO);
    break;
  case LANE_SHL64:
    if (value_of(o, b)->kind != VALUE_CONSTANT || value_of(o, b)->bits - 1 >= 31) break;
    if (inner && inner->code == LANE_WIDEN_SIGNED)
      become(op, LANE_INDEX_SIGNED, inner->ins.items[0], b, ZERO);
    else
      become(op, LANE_INDEX64, a, b, ZERO);
    break;
  case LANE_F16_TO_F32:
  case LANE_BF16_TO_F32:
    if (!inner || !is_constant(o, b, 0)) break;
    if (inner->code == LANE_AND && is_constant(o, inner->ins.items[1], 0xFFFF))
      become(op, op->code, inner->ins.items[0], b, ZERO);
    if (inner->code == LANE_SHR && is_constant(o, inner->ins.items[1], 16))
      become(op, op->code, inner->ins.items[0], inner->ins.items[1], ZERO);
    break;
  case LANE_PACK16: {
    const Op *other = definition_of(o, b);
    if (inner && other && inner->code == LANE_F32_TO_BF16 && other->code == LANE_F32_TO_BF16)
      become(op, LANE_PACK_BF16, inner->ins.items[0], other->ins.items[0], ZERO);
    break;
  }
  default: break;
  }
}

// Pairs of lane functions that are also one. The inner one gives an operand of the outer; where the
// fused one has a third operand, it is the outer's other.
static void fuse(Optimiser *o, Op *op) {
  static const struct {
    LaneCode outer, inner, fused;
  } pairs[] = {
      {LANE_ADD64, LANE_INDEX, LANE_INDEX},     {LANE_ADD64, LANE_INDEX_SIGNED, LANE_INDEX_SIGNED},
      {LANE_ADD64, LANE_INDEX64, LANE_INDEX64}, {LANE_ADD64, LANE_WIDEN_SIGNED, LANE_ADD_SIGNED64},
      {LANE_ADD, LANE_SHL, LANE_SHL_ADD},       {LANE_ADD, LANE_ADD, LANE_ADD3}};
  for (size_t side = 0; side < 2; side++) {
    const Op *inner = definition_of(o, op->ins.items[side]);
    for (size_t i = 0; inner && inner->ins.items[2] == ZERO && i < COUNT(pairs); i++)
      if (op->code == pairs[i].outer && inner->code == pairs[i].inner) {
        become(op, pairs[i].fused, inner->ins.items[0], inner->ins.items[1], op->ins.items[!side]);
        return;
      }
  }
}

static void improve(Optimiser *o, Op *op, uint32_t number) {
  if (op->starts_block) o->block_start = number;
  for (uint32_t i = 0; i < op->ins.count; i++) op->ins.items[i] = original_of(o, op->ins.items[i]);
  if (op->kind == OP_LANES && !op->rounding) {
    simplify(o, op);
    if (!is_copy(op)) hoist(o, op);
    if (!is_copy(op)) fuse(o, op);
    if (!is_copy(op)) reuse(o, op, number);
  }
  for (uint32_t i = 0; i < op->outs.count; i++)
    o->facts.items[op->outs.items[i]].written_at = number;
}

// Only the race check needs these.
static bool only_orders(const Op *op) {
  return op->kind == OP_COMMIT || op->kind == OP_WAIT || op->kind == OP_WGMMA_GROUP ||
         op->kind == OP_FENCE;
}

static void remove_unused(Optimiser *o) {
  Ops ops = o->code->ops;
  ValueFacts *facts = o->facts.items;
  for (const Op *op = ops.items; op < ops.items + ops.count; op++)
    for (uint32_t i = 0; i < op->ins.count; i++) facts[op->ins.items[i]].reads++;
  for (Op *op = ops.items + ops.count; op-- > ops.items;) {
    bool unused = op->kind == OP_LANES && (!facts[op->outs.items[0]].reads ||
                                           (is_copy(op) && op->ins.items[0] == op->outs.items[0]));
    if (op->kind == OP_EXCHANGE && op->outs.count == 2 && !facts[op->outs.items[1]].reads)
      op->outs.count = 1;
    if (!unused && !only_orders(op)) continue;
    for (uint32_t i = 0; i < op->ins.count; i++) facts[op->ins.items[i]].reads--;
    *op = (Op){OP_NONE, .instructions = op->instructions, .line = op->line};
  }
}

typedef struct {
  uint32_t level, kind, index;
} ScheduleSlot;

static int by_slot(const void *a, const void *b) {
  const ScheduleSlot *left = a, *right = b;
  if (left->level != right->level) return left->level < right->level ? -1 : 1;
  if (left->kind != right->kind) return left->kind < right->kind ? -1 : 1;
  return left->index < right->index ? -1 : 1;
}

// The levels at which a value was last written and read. They only grow, so older ones say nothing.
typedef struct {
  uint32_t written, read;
} Levels;

// Puts the ops at the slots' indices in order of their depth in the graph of dependences, with like
// ones together. The host then overlaps neighbours, and runs like ones without a dispatch. Memory
// ops keep their order. Returns the deepest level.
static uint32_t reorder(Op *ops, ScheduleSlot *slots, size_t count, Levels *levels,
                        uint32_t floor) {
  Op moved[SCHEDULE_WINDOW];
  uint32_t places[SCHEDULE_WINDOW], memory = 0, deepest = floor;
  for (size_t i = 0; i < count; i++) {
    const Op *op = &ops[places[i] = slots[i].index];
    uint32_t level = MAX(floor + 1, op->kind == OP_LANES ? 0 : memory);
    for (uint32_t j = 0; j < op->ins.count; j++)
      level = MAX(level, levels[op->ins.items[j]].written + 1);
    for (uint32_t j = 0; j < op->outs.count; j++) {
      Levels last = levels[op->outs.items[j]];
      level = MAX(level, MAX(last.written, last.read) + 1);
    }
    for (uint32_t j = 0; j < op->ins.count; j++)
      levels[op->ins.items[j]].read = MAX(levels[op->ins.items[j]].read, level);
    for (uint32_t j = 0; j < op->outs.count; j++) levels[op->outs.items[j]].written = level;
    if (op->kind != OP_LANES) memory = level;
    slots[i] = (ScheduleSlot){level, op->kind == OP_LANES ? op->code + 1 : 0, slots[i].index};
    deepest = MAX(deepest, level);
  }
  qsort(slots, count, sizeof *slots, by_slot);
  for (size_t i = 0; i < count; i++) {
    moved[i] = ops[slots[i].index];
    moved[i].instructions = ops[places[i]].instructions;
  }
  for (size_t i = 0; i < count; i++) ops[places[i]] = moved[i];
  return deepest;
}

// A window is short, since the values that it has in flight must stay in the host's cache.
static void schedule(Optimiser *o, const Code *original) {
  Op *ops = o->code->ops.items;
  Levels *levels = NEW(o->scratch, Levels, o->code->values.count);
  ScheduleSlot slots[SCHEDULE_WINDOW];
  size_t count = 0;
  for (uint32_t i = 0, floor = 0; i < original->ops.count; i++) {
    bool moves = ops[i].kind == OP_LANES || ops[i].kind == OP_LOAD || ops[i].kind == OP_STORE;
    ops[i].original = i;
    if (count == SCHEDULE_WINDOW || original->ops.items[i].starts_block ||
        (!moves && ops[i].kind != OP_NONE)) {
      floor = reorder(ops, slots, count, levels, floor);
      count = 0;
    }
    if (moves) slots[count++].index = i;
  }
}

Code *code_optimise(Arena *arena, const Code *code) {
  SCOPED Arena scratch = {0};
  Optimiser *o = NEW(&scratch, Optimiser, 1);
  Code *copy = code_copy(arena, code);
  *o = (Optimiser){arena, &scratch, copy, .block_start = 1};
  o->facts.items = NEW(&scratch, ValueFacts, code->values.count);
  o->facts.count = o->facts.capacity = code->values.count;
  for (size_t i = 0; i < code->undefined.count; i++)
    o->facts.items[code->undefined.items[i]].undefined = true;
  for (Op *op = copy->ops.items; op < copy->ops.items + copy->ops.count; op++) {
    op->ins.items = arena_copy(arena, op->ins.items, op->ins.count * sizeof(Ref));
    for (uint32_t i = 0; i < op->outs.count; i++) o->facts.items[op->outs.items[i]].writes++;
  }
  for (uint32_t i = 0; i < copy->ops.count; i++) improve(o, &copy->ops.items[i], i + 1);
  remove_unused(o);
  schedule(o, code);
  allocate_rows(copy, arena);
  return copy;
}
