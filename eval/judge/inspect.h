// inspect.h: what a kernel's PTX shows without running it. Only code that an @launch can reach
// counts.
#pragma once

#include "eval/judge/program.h"

typedef struct {
  bool vector_access, stages_in_shared, async_copies;
  bool fast_arithmetic, tensor_cores;
  bool barriers, warp_exchanges, global_atomics, clusters;
  Integers thresholds; // the numbers that it compares its integer parameters with
} KernelTraits;

// Refuses what no kernel may do, and warns of what deserves a second look.
void inspect_program(KernelTraits *traits, Finding *finding, Texts *warnings, Arena *arena,
                     const Program *program);
