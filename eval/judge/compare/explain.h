// explain.h: words for a wrong tensor.
#pragma once

#include "eval/judge/compare/tolerance.h"

// "y[2, 16] is 0.5, but should be 0.25 (± 5e-05)". The element is named by `where`.
const char *explain_miss(Arena *arena, const char *name, const Layout *layout, uint64_t where,
                         const Miss *miss);

// The first wrong element, how many there are, and their pattern. `poison` is the byte that the
// tensor held before the run.
const char *explain_tensor(Arena *arena, const char *name, const Array *got,
                           const Expected *expected, uint8_t poison);
