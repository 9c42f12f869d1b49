// spills.h: where the machine code of a kernel moves registers to and from local memory.
#pragma once

#include "base/str.h"

enum { SPILL_DEPTHS = 4 };

// For each depth of loops, the words that a thread moves for each of its other instructions.
typedef struct {
  float loads[SPILL_DEPTHS], stores[SPILL_DEPTHS];
  int frame_bytes; // of a thread's stack; 0 if it spills nothing
} Spills;

// Fills in the rates from the function `symbol` of a cubin for `arch`, which may hold any bytes.
// False if it has no such function.
bool spills_find(Spills *out, Str cubin, const char *symbol, int arch);
