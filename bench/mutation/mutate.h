// mutate.h: a kernel with one slip in it, for every place where such a slip can be made.
//
// It reads text, not C++, and counts on operators having spaces round them. So some mutants do not
// compile, and some compile to what the kernel did.
#pragma once

#include "eval/problem/problem.h"

typedef enum {
  SLIP_BARRIER,
  SLIP_BOUND,
  SLIP_INDEX,
  SLIP_GUARD,
  // These show only at the last workload's shape.
  SLIP_TIMED_BARRIER,
  SLIP_TIMED_LOOP,
  SLIP_TIMED_BLOCKS,
  SLIP_TIMED_TERMS,
  SLIP_COUNT
} Slip;

typedef struct {
  Slip slip;
  Source source;
  const char *name; // "tiles.cu:16: " and that line as it now reads
} Mutant;

typedef VEC(Mutant) Mutants;

Mutants mutate(Arena *arena, Source kernel, const Problem *problem);

// "drops a barrier"
const char *slip_name(Slip slip);
