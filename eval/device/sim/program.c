#include "eval/device/sim/program.h"

#include <stdlib.h>
#include <string.h>

#include "eval/device/sim/code/decode.h"
#include "eval/device/sim/code/slice.h"
#include "eval/ptx/parse.h"

// Variables lie this far apart, so that an access which strays from one does not find the next.
#define VARIABLE_GAP ((uint64_t)1 << 22)
#define MAX_VARIABLE_BYTES ((uint64_t)1 << 36)

static void initialise(const SimProgram *program, uint32_t index, Region *region) {
  const PtxVariable *variable = &program->module.variables.items[index];
  memcpy(region->data, variable->initial.data, variable->initial.size);
  EACH (init, variable->addresses) {
    uint64_t base = init->value.kind == PTX_FUNCTION ? FUNCTION_ADDRESS(init->value.index)
                                                     : program->addresses[init->value.index];
    uint64_t bytes = (base + init->value.bits) >> init->shift;
    memcpy(region->data + init->offset, &bytes, init->size);
  }
}

void program_restore(const SimProgram *program, uint32_t variable, Region *region) {
  if (region->data && !region->changed) return;
  region_set_uninit(region, false);
  pages_free(region->data, region->size);
  region->data = pages_get(region->size);
  region->changed = false;
  initialise(program, variable, region);
}

static bool place_variables(SimProgram *program, uint64_t first, Error *err) {
  uint64_t address = first;
  for (size_t i = 0; i < program->module.variables.count; i++) {
    const PtxVariable *variable = &program->module.variables.items[i];
    if (variable->space != PTX_GLOBAL && variable->space != PTX_CONST) continue;
    Region *region = &program->regions[i];
    *region = (Region){.name = ptx_source_name(&program->arena, variable->name),
                       .space = (Space)variable->space,
                       .access = variable->space == PTX_CONST ? ACCESS_INPUT : ACCESS_SCRATCH,
                       .address = program->addresses[i] = address + VARIABLE_GAP,
                       .size = variable->size};
    address = (region->address + region->size + VARIABLE_GAP) / VARIABLE_GAP * VARIABLE_GAP;
    if (address - first > MAX_VARIABLE_BYTES || !region_create(region))
      return FAIL(err, ERROR_INPUT, "there is not enough memory for the variable `%s`",
                  region->name);
  }
  for (size_t i = 0; i < program->module.variables.count; i++)
    if (program->addresses[i]) initialise(program, i, &program->regions[i]);
  return true;
}

SimProgram *program_create(const char *ptx, const char *name, const char *compiled_name,
                           uint64_t address, Error *err) {
  SimProgram *program = must_allocate(calloc(1, sizeof *program));
  Arena *arena = &program->arena;
  pthread_mutex_init(&program->decoding, NULL);
  program->name = text_copy(arena, name);
  if (ptx_parse(&program->module, arena, ptx, compiled_name, err)) {
    program->addresses = NEW(arena, uint64_t, program->module.variables.count);
    program->regions = NEW(arena, Region, program->module.variables.count);
    program->codes = arena_alloc(arena, program->module.functions.count, sizeof *program->codes);
    if (place_variables(program, address, err)) return program;
  }
  program_free(program);
  return NULL;
}

void program_free(SimProgram *program) {
  for (size_t i = 0; program->regions && i < program->module.variables.count; i++)
    region_destroy(&program->regions[i]);
  pthread_mutex_destroy(&program->decoding);
  arena_free(&program->arena);
  free(program);
}

const Code *program_code(SimProgram *program, uint32_t function, CodeForm form) {
  const Code **codes = program->codes[function];
  pthread_mutex_lock(&program->decoding);
  if (!codes[CODE_WHOLE])
    codes[CODE_WHOLE] =
        code_decode(&program->arena, &program->module, function, program->addresses, program->name);
  if (!codes[form])
    codes[form] = code_slice(&program->arena, codes[CODE_WHOLE], form == CODE_LOADS);
  pthread_mutex_unlock(&program->decoding);
  return codes[form];
}

const uint8_t *program_params(Arena *arena, const SimProgram *program, const Code *code,
                              const void *const *params) {
  uint8_t *bytes = NEW(arena, uint8_t, code->param_bytes);
  for (size_t i = 0; !code->refusal && i < code->entry->params.count; i++)
    memcpy(bytes + code->param_offsets[i], params[i],
           program->module.variables.items[code->entry->params.items[i].index].size);
  return bytes;
}
