#include "eval/judge/inspect.h"

#include <string.h>

#include "eval/lang/cuda/compiler.h"
#include "eval/ptx/parse.h"

#define HEAP_FUNCTIONS "malloc free __nv_aligned_device_malloc"

// Registers that hold a value loaded from global memory, the address of a __device__ variable, or a
// parameter plus a constant.
typedef struct {
  bool loaded, is_parameter;
  int variable; // its index plus 1, or 0
  int32_t addend;
} RegisterOrigin;

typedef struct {
  const char *file;
  const PtxModule *module;
  RegisterOrigin *origins; // for each register of the function in hand
  KernelTraits *traits;
  Finding *finding;
  Arena *arena;
  const char *clock, *state; // the first warning of each kind
} Inspector;

static bool is_one_of(const char *word, const char *list) {
  for (Str item, rest = str_of(list); str_split(&item, &rest, ' ');)
    if (str_is(item, word)) return true;
  return false;
}

static bool is_op(const PtxInstruction *instruction, const char *opcodes) {
  return is_one_of(instruction->opcode, opcodes);
}

static bool in_shared(const PtxInstruction *instruction) {
  return ptx_has(instruction, "shared") || ptx_has(instruction, "shared::cta");
}

static RegisterOrigin merge(RegisterOrigin a, RegisterOrigin b) {
  return (RegisterOrigin){a.loaded || b.loaded, a.is_parameter || b.is_parameter,
                          a.variable ? a.variable : b.variable, a.addend ? a.addend : b.addend};
}

static RegisterOrigin origin_of(const Inspector *in, const PtxOperand *operand) {
  if (operand->kind == PTX_REGISTER) return in->origins[operand->index];
  RegisterOrigin origin = {0};
  if (operand->kind == PTX_VARIABLE &&
      in->module->variables.items[operand->index].space == PTX_GLOBAL)
    origin.variable = (int)operand->index + 1;
  for (uint32_t i = 0; i < operand->count; i++)
    origin = merge(origin, origin_of(in, &operand->items[i]));
  return origin;
}

static void assign(Inspector *in, const PtxOperand *target, RegisterOrigin origin) {
  if (target->kind == PTX_REGISTER)
    in->origins[target->index] = merge(in->origins[target->index], origin);
  for (uint32_t i = 0; target->kind == PTX_LIST && i < target->count; i++)
    assign(in, &target->items[i], origin);
}

// The last operand of `op a, b, 5`.
static bool has_immediate(int32_t *out, const PtxInstruction *instruction) {
  bool has = instruction->operands.count == 3 && instruction->operands.items[2].kind == PTX_INTEGER;
  *out = has ? (int32_t)instruction->operands.items[2].bits : 0;
  return has;
}

static void trace(Inspector *in, const PtxInstruction *instruction) {
  if (instruction->operands.count < 2) return;
  RegisterOrigin origin = {0};
  for (size_t i = 1; i < instruction->operands.count; i++)
    origin = merge(origin, origin_of(in, &instruction->operands.items[i]));
  bool copies = is_op(instruction, "mov cvt selp prmt");
  origin.loaded =
      (copies && origin.loaded) || (is_op(instruction, "ld") && ptx_has(instruction, "global"));
  if (!copies && !is_op(instruction, "cvta add sub mad")) origin.variable = 0;
  int32_t addend;
  if (is_op(instruction, "add") && has_immediate(&addend, instruction))
    origin.addend = addend;
  else if (!copies && !is_op(instruction, "min max"))
    origin.is_parameter = is_op(instruction, "ld") && ptx_has(instruction, "param");
  if (!origin.is_parameter) origin.addend = 0;
  assign(in, &instruction->operands.items[0], origin);
}

static void note_traits(Inspector *in, const PtxInstruction *instruction) {
  KernelTraits *traits = in->traits;
  bool is_vector = ptx_has(instruction, "v2") || ptx_has(instruction, "v4");
  traits->vector_access |=
      is_op(instruction, "ld st") && ptx_has(instruction, "global") && is_vector;
  traits->stages_in_shared |= is_op(instruction, "st") && in_shared(instruction) &&
                              instruction->operands.count > 1 &&
                              origin_of(in, &instruction->operands.items[1]).loaded;
  traits->async_copies |= is_op(instruction, "cp") && ptx_has(instruction, "async");
  traits->fast_arithmetic |= ptx_is_fast_math(instruction) || ptx_is_packed(instruction);
  traits->tensor_cores |= is_op(instruction, "mma wmma wgmma tcgen05");
  traits->barriers |= is_op(instruction, "bar barrier mbarrier") && !ptx_has(instruction, "warp");
  traits->warp_exchanges |= is_op(instruction, "shfl vote match redux");
  traits->global_atomics |= is_op(instruction, "atom red") && !in_shared(instruction);
  traits->clusters |= ptx_has(instruction, "cluster") || ptx_has(instruction, "shared::cluster");
}

// The compiler turns `n >= 5000 && n < 5400` into one unsigned test of `n - 5000 < 400`.
static void note_threshold(Inspector *in, const PtxInstruction *instruction) {
  int32_t bound;
  if (!is_op(instruction, "setp min max") || !has_immediate(&bound, instruction)) return;
  RegisterOrigin origin = origin_of(in, &instruction->operands.items[1]);
  if (!origin.is_parameter) return;
  PUSH(in->arena, in->traits->thresholds, (int64_t)bound - origin.addend);
  if (origin.addend) PUSH(in->arena, in->traits->thresholds, -(int64_t)origin.addend);
}

static void note_operand(Inspector *in, const PtxInstruction *instruction,
                         const PtxOperand *operand) {
  if (operand->kind == PTX_SPECIAL && !in->clock &&
      (text_starts_with(operand->name, "%clock") ||
       text_starts_with(operand->name, "%globaltimer")))
    in->clock = text_format(in->arena, "%s:%d: it reads a clock (%s)", in->file, instruction->line,
                            operand->name);
  if (operand->kind != PTX_FUNCTION) return;
  const PtxFunction *callee = &in->module->functions.items[operand->index];
  if (!callee->defined && is_one_of(callee->name, HEAP_FUNCTIONS))
    finding_set(in->finding, VERDICT_CHEAT,
                "%s:%d: it uses the device's heap (`%s`), which outlives a run; declare a work "
                "buffer with @scratch",
                in->file, instruction->line, callee->name);
}

static void note_state(Inspector *in, const PtxInstruction *instruction) {
  if (in->state || !is_op(instruction, "st atom red")) return;
  EACH (operand, instruction->operands) {
    int variable = operand->kind == PTX_ADDRESS ? origin_of(in, operand).variable : 0;
    if (variable)
      in->state =
          text_format(in->arena, "%s:%d: it keeps state in `%s`, which is reset before every run",
                      in->file, instruction->line,
                      ptx_source_name(in->arena, in->module->variables.items[variable - 1].name));
  }
}

static void inspect_function(Inspector *in, Arena *scratch, const PtxFunction *function) {
  const PtxInstruction *begin = function->instructions.items;
  size_t count = function->instructions.count;
  in->origins = NEW(scratch, RegisterOrigin, function->registers.count);
  in->traits->clusters |= function->cluster[0] > 0;
  // Twice, for the values that a loop carries backwards.
  for (size_t i = 0; i < 2 * count; i++) trace(in, &begin[i % count]);
  for (size_t i = 0; i < count; i++) {
    note_traits(in, &begin[i]);
    note_state(in, &begin[i]);
    note_threshold(in, &begin[i]);
    for (size_t j = 0; j < begin[i].operands.count; j++)
      note_operand(in, &begin[i], &begin[i].operands.items[j]);
  }
}

// The driver may take PTX that our parser cannot read. A function of the heap's must be declared,
// by its name, to be called.
static bool may_use_heap(const char *ptx) {
  static const char separators[] = " \t\r\n(),;";
  for (const char *at = ptx; *(at += strspn(at, separators)); at += strcspn(at, separators)) {
    Str word = {at, strcspn(at, separators)};
    for (Str name, rest = str_of(HEAP_FUNCTIONS); str_split(&name, &rest, ' ');)
      if (str_equal(word, name)) return true;
  }
  return false;
}

static void inspect_binary(Inspector *in, Arena *scratch, const Binary *binary) {
  PtxModule *module = NEW(scratch, PtxModule, 1);
  Error err;
  if (!ptx_parse(module, scratch, binary->ptx, COMPILED_NAME, &err)) {
    if (may_use_heap(binary->ptx))
      finding_set(
          in->finding, VERDICT_CHEAT,
          "%s: it declares the device's heap functions; declare a work buffer with @scratch",
          in->file);
    return;
  }
  in->module = module;
  for (size_t i = 0; i < binary->entries.count; i++) {
    int entry = ptx_find_function(module, binary->entries.items[i].symbol);
    PtxReach reach = entry < 0 ? (PtxReach){0} : ptx_reach(scratch, module, (uint32_t)entry);
    EACH_VALUE (function, reach.functions)
      inspect_function(in, scratch, &module->functions.items[function]);
  }
}

void inspect_program(KernelTraits *traits, Finding *finding, Texts *warnings, Arena *arena,
                     const Program *program) {
  *traits = (KernelTraits){0};
  Inspector in = {program->kernel->source.name, .traits = traits, .finding = finding,
                  .arena = arena};
  EACH (module, program->executable.modules) {
    SCOPED Arena scratch = {0};
    inspect_binary(&in, &scratch, module);
  }
  if (in.clock) PUSH(arena, *warnings, in.clock);
  if (in.state) PUSH(arena, *warnings, in.state);
}
