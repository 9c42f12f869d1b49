#include "cmd/export/variables.h"

#include <string.h>

#include "eval/ptx/parse.h"

// Where one variable's address goes within one function.
typedef struct {
  uint32_t variable;
  bool *holds; // for each register, whether it may hold an address within the variable
} AddressFlow;

static bool carries(const AddressFlow *flow, const PtxOperand *operand) {
  for (uint32_t i = 0; i < operand->count; i++)
    if (carries(flow, &operand->items[i])) return true;
  if (operand->kind == PTX_VARIABLE) return operand->index == flow->variable;
  return operand->kind == PTX_REGISTER && flow->holds && flow->holds[operand->index];
}

static bool opcode_among(const PtxInstruction *instruction, const char *opcodes) {
  for (Str opcode, rest = str_of(opcodes); str_split(&opcode, &rest, ' ');)
    if (str_is(opcode, instruction->opcode)) return true;
  return false;
}

// Whether the address reaches anything but address arithmetic and loads.
static bool escapes(AddressFlow *flow, const PtxFunction *function) {
  for (bool changed = true; changed;) {
    changed = false;
    EACH (instruction, function->instructions) {
      const PtxOperand *operands = instruction->operands.items;
      bool uses = false;
      for (size_t j = 0; j < instruction->operands.count; j++) {
        bool is_result = j == 0 && operands->kind == PTX_REGISTER;
        uses |= !is_result && carries(flow, &operands[j]);
      }
      if (!uses || opcode_among(instruction, "ld ldu prefetch setp")) continue;
      if (!opcode_among(instruction, "mov cvta add sub mad selp") || operands->kind != PTX_REGISTER)
        return true;
      changed |= !flow->holds[operands->index];
      flow->holds[operands->index] = true;
    }
  }
  return false;
}

static bool may_change(const PtxModule *ptx, uint32_t variable) {
  AddressFlow flow = {.variable = variable};
  bool found = false;
  for (size_t i = 0; i < ptx->variables.count; i++)
    for (size_t j = 0; j < ptx->variables.items[i].addresses.count; j++)
      found |= carries(&flow, &ptx->variables.items[i].addresses.items[j].value);
  for (size_t i = 0; !found && i < ptx->functions.count; i++) {
    SCOPED Arena arena = {0};
    flow.holds = NEW(&arena, bool, ptx->functions.items[i].registers.count);
    found = escapes(&flow, &ptx->functions.items[i]);
  }
  return found;
}

// The compiler's names for the texts of printf and assert.
static bool is_string_literal(const PtxVariable *variable) {
  return variable->initial.size && text_equal(variable->type, "b8") &&
         (text_starts_with(variable->name, "$str") ||
          text_starts_with(variable->name, "__unnamed_"));
}

bool variables_written(Texts *out, Arena *arena, const Binary *module, Error *err) {
  *out = (Texts){0};
  PtxModule ptx;
  if (!strstr(module->ptx, ".global .") && !strstr(module->ptx, ".const ."))
    return true; // it declares none
  if (!ptx_parse(&ptx, arena, module->ptx, NULL, err)) {
    error_prefix(err, "%s: cannot find the variables that each call must reset: ", module->name);
    return false;
  }
  for (uint32_t i = 0; i < ptx.variables.count; i++) {
    const PtxVariable *variable = &ptx.variables.items[i];
    bool lasts = variable->space == PTX_GLOBAL || variable->space == PTX_CONST;
    if (!lasts || !variable->size || is_string_literal(variable) || !may_change(&ptx, i)) continue;
    if (variable->function >= 0)
      return FAIL(err, ERROR_INPUT,
                  "%s: `%s` is declared in an asm statement within a function, where an export "
                  "cannot reset it; "
                  "make it a __device__ variable",
                  module->name, variable->name);
    PUSH(arena, *out, variable->name);
  }
  return true;
}
