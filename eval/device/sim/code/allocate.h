// allocate.h: fits tens of thousands of virtual registers into the few rows that stay in the host's
// cache.
#pragma once

#include "eval/device/sim/code/code.h"

// Replaces copies of constants, special registers and parameters with the originals.
void propagate_constants(Code *code);

// Gives each value its rows, sharing them between values that are never live together.
void allocate_rows(Code *code, Arena *arena);
