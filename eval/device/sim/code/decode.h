// decode.h: decodes an entry: its variables, its control flow, and the functions that it calls.
#pragma once

#include "eval/device/sim/code/code.h"

// `addresses` holds those of the module's global and constant variables.
Code *code_decode(Arena *arena, const PtxModule *module, uint32_t entry, const uint64_t *addresses,
                  const char *source_name);
