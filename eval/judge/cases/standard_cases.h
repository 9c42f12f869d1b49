// standard_cases.h: the shapes and distributions that every kernel is checked on.
#pragma once

#include "eval/judge/cases/input_spec.h"

typedef VEC(InputSpec) InputSpecs;

// What every kernel is checked on, the cheapest first: the smallest shape, odd ones, aligned ones,
// ones next to a power of two, and each axis at its longest. Their seeds are left at 0.
InputSpecs standard_cases(Arena *arena, const Problem *problem, uint64_t seed, bool on_gpu);
