#include "eval/device/sim/code/decode.h"

#include <string.h>

#include "eval/device/sim/code/allocate.h"
#include "eval/device/sim/code/analyse.h"
#include "eval/device/sim/code/emit.h"
#include "eval/device/sim/code/flow.h"
#include "eval/device/sim/code/operands.h"
#include "eval/device/sim/code/optimise.h"
#include "eval/device/sim/code/rules.h"

enum { MAX_OPS = 1 << 20, MAX_RECURSIVE_OPS = 1 << 17 };

static uint32_t add_labels(Decoder *d, size_t count) {
  for (size_t i = 0; i < count; i++) PUSH(d->scratch, d->labels, 0);
  return d->labels.count - count;
}

static void place_label(Decoder *d, uint32_t label) {
  d->labels.items[label] = d->code->ops.count;
}

static void branch_unless(Decoder *d, Ref condition, uint32_t label) {
  emit(d, (Op){OP_BRANCH, .ins = REFS(d, condition), .negated = true, .target = label});
}

static uint32_t label_of(Decoder *d, const PtxOperand *operand) {
  if (operand->kind != PTX_LABEL) decode_refuse(d);
  return d->frame->first_label + (operand->kind == PTX_LABEL ? operand->index : 0);
}

static Ref read_guard(Decoder *d) {
  PtxOperand plain = *d->instruction->guard;
  plain.negated = false;
  return decode_read(d, &plain, TYPE_PRED);
}

static void decode_branch(Decoder *d, uint32_t unused UNUSED) {
  const PtxOperand *guard = d->instruction->guard;
  emit(d, (Op){OP_BRANCH, .ins = guard ? REFS(d, read_guard(d)) : (Refs){0},
               .negated = guard && guard->negated, .target = label_of(d, decode_operand(d, 0))});
}

static void decode_switch(Decoder *d, uint32_t unused UNUSED) {
  uint32_t count;
  const PtxOperand *labels = decode_items(&count, decode_operand(d, 1));
  Ref index = decode_input(d, 0, TYPE_U32);
  decode_take(d, "idx");
  for (uint32_t i = 0; i < count; i++) {
    Refs chosen = REFS(d, emit_with(d, LANE_EQUAL, index, i));
    emit(d, (Op){OP_BRANCH, .ins = chosen, .target = label_of(d, &labels[i])});
  }
  emit(d, (Op){OP_TRAP, VERDICT_FAULT, .name = "jumps past the end of a table of branches"});
}

static void decode_leave(Decoder *d, uint32_t exits) {
  uint32_t end = d->frame->first_label + d->frame->function->instructions.count;
  emit(d, exits || !d->frame->depth ? (Op){.kind = OP_EXIT} : (Op){OP_BRANCH, .target = end});
}

static void decode_trap(Decoder *d, uint32_t unused UNUSED) {
  emit(d, (Op){OP_TRAP, VERDICT_FAULT, .name = "executes a trap"});
}

static void decode_body(Decoder *d);

static void call_external(Decoder *d, const char *name) {
  static const struct {
    const char *name;
    Verdict verdict;
    const char *why;
  } known[] = {{"vprintf", VERDICT_OK, NULL},
               {"__assertfail", VERDICT_FAULT, "fails an assertion"},
               {"malloc", VERDICT_CHEAT, "calls `malloc`; use a @scratch buffer"},
               {"free", VERDICT_CHEAT, "calls `free`; use a @scratch buffer"}};
  for (size_t i = 0; i < COUNT(known); i++) {
    if (!text_equal(name, known[i].name)) continue;
    if (known[i].why) emit(d, (Op){OP_TRAP, known[i].verdict, .name = known[i].why});
    return;
  }
  decode_refuse_for(d, text_format(d->scratch, "a call of `%s`", name));
}

// A callee's parameters and results lie where the caller put its own.
static void bind(Decoder *d, Frame *callee, const PtxOperand *formals, size_t count,
                 const PtxOperand *actuals) {
  for (size_t i = 0; i < count; i++) {
    if (!actuals || i >= actuals->count || formals[i].kind != PTX_VARIABLE ||
        actuals->items[i].kind != PTX_VARIABLE) {
      decode_refuse(d);
      return;
    }
    LocalVariable placement = {formals[i].index,
                               decode_variable_address(d, actuals->items[i].index)};
    PUSH(d->scratch, callee->locals, placement);
  }
}

// Recursion is unrolled, and where it forks that soon makes more ops than it is worth.
static bool outgrows(Decoder *d, const PtxFunction *function) {
  if (d->code->ops.count <= MAX_RECURSIVE_OPS) return false;
  for (const Frame *frame = d->frame; frame; frame = frame->caller)
    if (frame->function == function) return d->too_deep = true;
  return false;
}

static void call(Decoder *d, const PtxFunction *function, const PtxOperand *results,
                 const PtxOperand *arguments) {
  Frame *caller = d->frame,
        callee = {function, caller, .line = d->line, .depth = caller->depth + 1};
  if (!function->defined) {
    call_external(d, function->name);
  } else if (callee.depth > d->max_depth || outgrows(d, function)) {
    emit(d, (Op){OP_TRAP, VERDICT_UNSUPPORTED, .name = "recurses deeper than the simulator can"});
  } else {
    const PtxInstruction *instruction = d->instruction;
    bind(d, &callee, function->results.items, function->results.count, results);
    bind(d, &callee, function->params.items, function->params.count, arguments);
    d->frame = &callee;
    decode_body(d);
    d->frame = caller;
    d->instruction = instruction;
    d->line = callee.line;
  }
}

static void call_indirectly(Decoder *d, Ref address, const PtxOperand *results,
                            const PtxOperand *arguments) {
  uint32_t done = add_labels(d, 1);
  for (size_t i = 0; i < d->callable.count; i++) {
    const PtxFunction *function = &d->module->functions.items[d->callable.items[i]];
    if (function->params.count != (arguments ? arguments->count : 0) ||
        function->results.count != (results ? results->count : 0))
      continue;
    uint32_t other = add_labels(d, 1);
    Ref chosen = emit_with(d, LANE_EQUAL64, address, FUNCTION_ADDRESS(d->callable.items[i]));
    branch_unless(d, chosen, other);
    call(d, function, results, arguments);
    emit(d, (Op){OP_BRANCH, .target = done});
    place_label(d, other);
  }
  emit(d, (Op){OP_TRAP, VERDICT_FAULT, .name = "calls through a pointer to no such function"});
  place_label(d, done);
}

// call (results), function, (arguments), prototype
static void decode_call(Decoder *d, uint32_t unused UNUSED) {
  size_t at = decode_operand(d, 0)->kind == PTX_LIST;
  const PtxOperand *results = at ? decode_operand(d, 0) : NULL, *callee = decode_operand(d, at);
  const PtxOperand *arguments = at + 1 < decode_operand_count(d) ? decode_operand(d, at + 1) : NULL;
  if (callee->kind == PTX_FUNCTION)
    call(d, &d->module->functions.items[callee->index], results, arguments);
  else
    call_indirectly(d, decode_read(d, callee, TYPE_U64), results, arguments);
  emit(d, (Op){.kind = OP_NONE});
  d->taken = UINT64_MAX;
  d->cost = (Cost){0};
}

static const Rule control_rules[] = {
    {"bra", decode_branch, .cost.slots = 1}, {"brx", decode_switch, .cost.slots = 2},
    {"ret", decode_leave, .cost.slots = 1},  {"exit", decode_leave, true, .cost.slots = 1},
    {"trap", decode_trap, .cost.slots = 1},  {"brkpt", decode_trap, .cost.slots = 1},
    {"call", decode_call, .cost.slots = 1},  {0}};

static const Rule *find_rule(const Decoder *d) {
  bool real = type_is_float(d->types[0]);
  const Rule *const families[] = {ptx_has(d->instruction, "b128") ? wide_rules : move_rules,
                                  real ? float_rules : integer_rules,
                                  memory_rules,
                                  control_rules,
                                  sync_rules,
                                  matrix_rules,
                                  warpgroup_rules,
                                  copy_rules,
                                  cluster_rules,
                                  video_rules};
  const char *opcode = d->instruction->opcode;
  for (size_t i = 0; i < COUNT(families); i++)
    for (const Rule *rule = families[i]; rule->opcode; rule++)
      if (rule->opcode[0] == opcode[0] && text_equal(rule->opcode, opcode)) return rule;
  return NULL;
}

// Untyped bits count as unsigned.
static Type type_named(bool *pair, const char *modifier) {
  char name[8] = "";
  size_t size = strlen(modifier);
  *pair = text_ends_with(modifier, "x2");
  if (size >= sizeof name) return TYPE_NONE;
  if (text_equal(modifier, "b1")) return TYPE_U4; // as matrix.c explains
  memcpy(name, modifier, size - (*pair ? 2 : 0));
  if (name[0] == 'b' && name[1] != 'f') name[0] = 'u';
  for (Type type = TYPE_PRED; type < TYPE_COUNT; type++)
    if (name[0] == type_infos[type].name[0] && text_equal(name, type_infos[type].name))
      return *pair && type_bits(type) > 16 && type != TYPE_F32 ? TYPE_NONE : type;
  return TYPE_NONE;
}

static void take_common_modifiers(Decoder *d) {
  static const char *const hints[] = {"uni", "L1::", "L2::"};
  size_t type_count = 0;
  d->taken = d->packed = 0;
  memset(d->types, 0, sizeof d->types);
  for (size_t i = 0; i < MIN(d->instruction->modifiers.count, 64); i++) {
    const char *modifier = d->instruction->modifiers.items[i];
    bool pair;
    Type type = type_count < MAX_TYPES ? type_named(&pair, modifier) : TYPE_NONE;
    if (type) d->types[type_count++] = type, d->packed |= pair;
    d->taken |= (uint64_t)(type != TYPE_NONE) << i;
    for (size_t j = 0; j < COUNT(hints); j++)
      if (j ? text_starts_with(modifier, hints[j]) : text_equal(modifier, hints[j]))
        d->taken |= (uint64_t)1 << i;
  }
}

static void apply_rule(Decoder *d, const Rule *rule) {
  const PtxInstruction *instruction = d->instruction;
  size_t first = d->code->ops.count, modifiers = instruction->modifiers.count;
  d->cost = rule->cost;
  rule->decode(d, rule->argument);
  if (d->packed && d->types[0] == TYPE_F32 && rule->cost.pipe != PIPE_FP32) decode_refuse(d);
  if (modifiers >= 64 || ~d->taken & (((uint64_t)1 << modifiers) - 1)) decode_refuse(d);
  if (d->code->ops.count == first) emit(d, (Op){.kind = OP_NONE});
  if (ptx_is_packed(instruction)) d->cost.counts |= COUNTS_PACKED;
  if (ptx_is_fast_math(instruction)) d->cost.counts |= COUNTS_FAST_MATH;
  emit_last(d)->cost = d->cost;
}

static void decode_instruction(Decoder *d, const PtxInstruction *instruction) {
  d->instruction = instruction;
  d->line = instruction->line ? instruction->line : d->frame->line;
  take_common_modifiers(d);
  const Rule *rule = find_rule(d);
  if (!rule) {
    decode_refuse(d);
    return;
  }
  size_t first = d->code->ops.count;
  bool guarded = instruction->guard && rule->decode != decode_branch;
  uint32_t skip = add_labels(d, guarded);
  if (guarded)
    emit(d, (Op){OP_BRANCH, .ins = REFS(d, read_guard(d)), .negated = !instruction->guard->negated,
                 .target = skip});
  d->first_temporary = d->code->values.count;
  apply_rule(d, rule);
  d->code->ops.items[first].instructions++;
  if (guarded) place_label(d, skip);
}

static void decode_body(Decoder *d) {
  Frame *frame = d->frame;
  size_t count = frame->function->instructions.count;
  frame->registers = NEW(d->scratch, Ref, frame->function->registers.count);
  for (size_t i = 0; i < frame->function->registers.count; i++) {
    uint32_t bits = frame->function->registers.items[i].bits;
    frame->registers[i] = emit_temporary(d, bits > 32 ? 2 : 1);
    if (bits > 64) emit_temporary(d, 2);
  }
  frame->first_label = add_labels(d, count + 1);
  for (size_t i = 0; i < count && !d->code->refusal; i++) {
    place_label(d, frame->first_label + i);
    decode_instruction(d, &frame->function->instructions.items[i]);
    if (d->code->ops.count > MAX_OPS || d->code->values.count > 4 * MAX_OPS)
      decode_refuse_for(d, "a kernel of so many instructions");
  }
  place_label(d, frame->first_label + count);
}

static uint64_t round_up(uint64_t size, uint64_t unit) {
  return (size + unit - 1) / unit * unit;
}

static void place_parameters(Decoder *d) {
  Code *code = d->code;
  code->param_offsets = NEW(d->arena, uint32_t, code->entry->params.count);
  for (size_t i = 0; i < code->entry->params.count; i++) {
    const PtxOperand *param = &code->entry->params.items[i];
    const PtxVariable *variable = &d->module->variables.items[param->index];
    if (param->kind != PTX_VARIABLE ||
        code->param_bytes + variable->size + variable->align > 64 * KIB) {
      decode_refuse_for(d, "these parameters");
      return;
    }
    code->param_offsets[i] = round_up(code->param_bytes, variable->align);
    code->param_bytes = code->param_offsets[i] + variable->size;
    d->addresses[param->index] = (uint64_t)PARAM_WINDOW << 32 | code->param_offsets[i];
  }
}

// Variables past the last tag have none, and are found by their offsets.
static uint64_t add_shared(Decoder *d, const char *name, uint64_t size, uint32_t align) {
  Code *code = d->code;
  const SharedVariable *last = &code->shared.items[code->shared.count - 1];
  uint64_t offset = round_up(last->offset + last->size, MAX(align, 16));
  if (offset + size >= 1 << SHARED_OFFSET_BITS) decode_refuse_for(d, "so much shared memory");
  uint64_t tag = code->shared.count < SHARED_TAGS ? code->shared.count : 0;
  PUSH(d->arena, code->shared, (SharedVariable){name, .offset = offset, .size = size});
  return tag << SHARED_OFFSET_BITS | offset;
}

static void place_shared(Decoder *d, const PtxReach *reach) {
  const char *dynamic_name = "dynamic";
  uint32_t dynamic_align = 0;
  PUSH(d->arena, d->code->shared, (SharedVariable){"reserved", .size = SHARED_RESERVED});
  for (size_t i = 0; i < reach->variables.count; i++) {
    const PtxVariable *variable = &d->module->variables.items[reach->variables.items[i]];
    if (variable->space != PTX_SHARED) continue;
    const char *name = ptx_source_name(d->arena, variable->name);
    if (variable->external)
      dynamic_name = name, dynamic_align = MAX(dynamic_align, variable->align);
    else
      d->addresses[reach->variables.items[i]] =
          add_shared(d, name, variable->size, variable->align);
  }
  uint64_t dynamic = add_shared(d, dynamic_name, 0, dynamic_align);
  for (size_t i = 0; i < reach->variables.count; i++) {
    const PtxVariable *variable = &d->module->variables.items[reach->variables.items[i]];
    if (variable->space == PTX_SHARED && variable->external)
      d->addresses[reach->variables.items[i]] = dynamic;
  }
}

static void decode_entry(Decoder *d, uint32_t entry) {
  PtxReach reach = ptx_reach(d->scratch, d->module, entry);
  for (size_t i = 0; i < reach.functions.count; i++) {
    const PtxFunction *function = &d->module->functions.items[reach.functions.items[i]];
    if (function->defined && !function->entry)
      PUSH(d->scratch, d->callable, reach.functions.items[i]);
  }
  PUSH(d->arena, d->code->values, (CodeValue){VALUE_CONSTANT, .rows = 2});
  d->carry = emit_temporary(d, 1);
  place_parameters(d);
  place_shared(d, &reach);
  emit(d, (Op){.kind = OP_NONE}); // so that no loop starts the code
  decode_body(d);
  emit(d, (Op){.kind = OP_EXIT});
}

Code *code_decode(Arena *arena, const PtxModule *module, uint32_t entry, const uint64_t *addresses,
                  const char *source_name) {
  SCOPED Arena scratch = {0};
  Code *code = NEW(arena, Code, 1);
  Decoder d = {.too_deep = true};
  Frame frame;
  static const int depths[] = {40, 12, 10, 8, 6, 4};
  for (size_t i = 0; i < COUNT(depths) && d.too_deep; i++) {
    arena_free(&scratch);
    *code = (Code){.entry = &module->functions.items[entry]};
    frame = (Frame){.function = code->entry};
    d = (Decoder){
        arena, &scratch, module, source_name, code, .frame = &frame, .max_depth = depths[i]};
    d.addresses = arena_copy(&scratch, addresses, module->variables.count * sizeof *addresses);
    decode_entry(&d, entry);
  }
  if (code->refusal) {
    code->ops = (Ops){0};
  } else {
    for (Op *op = code->ops.items; op < code->ops.items + code->ops.count; op++)
      if (op->kind == OP_BRANCH) op->target = d.labels.items[op->target];
    propagate_constants(code);
    flow_arrange(code, arena);
    analyse_memory(code);
    allocate_rows(code, arena);
    code->optimised = code_optimise(arena, code);
  }
  return code;
}
