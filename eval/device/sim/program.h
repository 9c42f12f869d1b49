// program.h: loaded PTX: its variables, and its entries decoded when they are first launched.
#pragma once

#include <pthread.h>

#include "eval/device/sim/exec/region.h"

// Where the variables of programs start.
#define PROGRAM_FIRST_ADDRESS ((uint64_t)1 << 40)

typedef enum { CODE_WHOLE, CODE_STORES, CODE_LOADS, CODE_FORMS } CodeForm;

typedef struct SimProgram {
  Arena arena;
  PtxModule module;
  const char *name;
  uint64_t *addresses; // of the module's variables; 0 for those that are not in global memory
  Region *regions;     // of those variables
  const Code *(*codes)[CODE_FORMS];
  pthread_mutex_t decoding; // guards those, and the arena
} SimProgram;

// `name` is for messages, and `compiled_name` is as ptx_parse takes it.
SimProgram *program_create(const char *ptx, const char *name, const char *compiled_name,
                           uint64_t address, Error *err);
void program_free(SimProgram *program);

// Gives a copy of a variable's region data of its own, with the initial value.
void program_restore(const SimProgram *program, uint32_t variable, Region *region);

const Code *program_code(SimProgram *program, uint32_t function, CodeForm form);

// Lays out an entry's parameters, given each one's bytes.
const uint8_t *program_params(Arena *arena, const SimProgram *program, const Code *code,
                              const void *const *params);
