// guard.h: poisons the outputs and the guard bands before a run, and finds afterwards what the run
// should not have written.
#pragma once

#include "eval/device/cuda/harness.h"

typedef struct {
  uint64_t key;
  Inspection *before; // for each binding
} Guard;

// Leaves nothing of an earlier run for a kernel to find: hides all memory but the bindings, resets
// the module's variables, poisons outputs and scratch, and lays the guard bands.
bool guard_arm(Guard *out, Arena *arena, Gpu *gpu, const RunRequest *request, Error *err);

// A changed guard band is a fault, and a changed input a cheat. The second loses the device, since
// the judge would go on using that input.
bool guard_inspect(Finding *finding, Arena *arena, Gpu *gpu, const RunRequest *request,
                   const Guard *guard, Error *err);
