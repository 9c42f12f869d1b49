// Questions about a parsed module.
#include "eval/ptx/ptx.h"

#include <stdlib.h>
#include <string.h>

int ptx_find_function(const PtxModule *module, const char *name) {
  for (size_t i = 0; i < module->functions.count; i++)
    if (text_equal(module->functions.items[i].name, name)) return (int)i;
  return -1;
}

typedef struct {
  Arena *arena;
  PtxReach reach;
  bool *has_function, *has_variable;
} Walk;

static void visit(Walk *walk, const PtxOperand *operand) {
  for (uint32_t i = 0; i < operand->count; i++) visit(walk, &operand->items[i]);
  if (operand->kind == PTX_FUNCTION && !walk->has_function[operand->index]) {
    walk->has_function[operand->index] = true;
    PUSH(walk->arena, walk->reach.functions, operand->index);
  } else if (operand->kind == PTX_VARIABLE && !walk->has_variable[operand->index]) {
    walk->has_variable[operand->index] = true;
    PUSH(walk->arena, walk->reach.variables, operand->index);
  }
}

static void visit_function(Walk *walk, const PtxFunction *function) {
  EACH (instruction, function->instructions)
    EACH (operand, instruction->operands) visit(walk, operand);
}

static void visit_variable(Walk *walk, const PtxVariable *variable) {
  EACH (address, variable->addresses) visit(walk, &address->value);
}

PtxReach ptx_reach(Arena *arena, const PtxModule *module, uint32_t function) {
  Walk walk = {.arena = arena,
               .has_function = NEW(arena, bool, module->functions.count),
               .has_variable = NEW(arena, bool, module->variables.count)};
  visit(&walk, &(PtxOperand){.kind = PTX_FUNCTION, .index = function});
  for (size_t functions = 0, variables = 0;;) {
    if (functions < walk.reach.functions.count)
      visit_function(&walk, &module->functions.items[walk.reach.functions.items[functions++]]);
    else if (variables < walk.reach.variables.count)
      visit_variable(&walk, &module->variables.items[walk.reach.variables.items[variables++]]);
    else
      return walk.reach;
  }
}

bool ptx_has(const PtxInstruction *instruction, const char *modifier) {
  for (size_t i = 0; i < instruction->modifiers.count; i++)
    if (text_equal(instruction->modifiers.items[i], modifier)) return true;
  return false;
}

// The maths library's own approximations all flush subnormals, and the intrinsics' do not.
bool ptx_is_fast_math(const PtxInstruction *instruction) {
  return ptx_has(instruction, "approx") && (instruction->from_asm || !ptx_has(instruction, "ftz"));
}

bool ptx_is_packed(const PtxInstruction *instruction) {
  static const char *const types[] = {"f16x2", "bf16x2", "s16x2", "u16x2", "f32x2"};
  const char *opcode = instruction->opcode;
  if (text_equal(opcode, "dp4a") || text_equal(opcode, "dp2a")) return true;
  if (text_equal(opcode, "cvt")) return false;
  for (size_t i = 0; i < COUNT(types); i++)
    if (ptx_has(instruction, types[i])) return true;
  return false;
}

// A mangled name ends in its length and its letters, and then perhaps `E` or a number like `_0`.
const char *ptx_source_name(Arena *arena, const char *symbol) {
  if (!text_starts_with(symbol, "_Z")) return symbol;
  for (const char *at = symbol + 2; *at; at++) {
    if (*at < '1' || *at > '9') continue;
    char *name;
    size_t size = strtoul(at, &name, 10);
    bool refers_back = *name == '_' && strchr("ST", at[-1]); // as `S5_` does, to an earlier type
    if (refers_back || size > strlen(name)) continue;
    const char *rest = name + size;
    if (!*rest || text_equal(rest, "E") || (*rest == '_' && !rest[strspn(rest, "_0123456789")]))
      return str_copy(arena, (Str){name, size});
  }
  return symbol;
}
