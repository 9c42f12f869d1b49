// shape.h: what follows from a value for each axis.
#pragma once

#include "eval/problem/spec.h"

bool axis_is_free(const Axis *axis);
bool axis_allows(const Axis *axis, int64_t value);

// The largest value of a free axis that is at most `wanted`, or else its smallest.
int64_t axis_at_most(const Axis *axis, int64_t wanted);

// Works out the derived axes from the others. Fails if a constraint does not hold, or a tensor has
// no layout.
bool shape_complete(Shape *shape, const Problem *problem, Error *err);

bool shape_equal(const Problem *problem, const Shape *a, const Shape *b);

// The axes that are not fixed or derived, as a list and as "rows = 3, cols = 17".
NamedValues shape_free_axes(Arena *arena, const Problem *problem, const Shape *shape);
const char *shape_format(Arena *arena, const Problem *problem, const Shape *shape);

Scope shape_scope(Arena *arena, const Problem *problem, const Shape *shape);

// The axes that are the same in every shape.
Scope shape_fixed_scope(Arena *arena, const Problem *problem);

// The size of all the problem's tensors at a complete shape, or of one kind, in bytes.
double shape_bytes(const Problem *problem, const Shape *shape);
double shape_bytes_of(const Problem *problem, const Shape *shape, Access access);

// The axes and the scalars. Those that a fill draws come from `seed`.
bool workload_scope(Scope *out, Arena *arena, const Problem *problem, const Workload *workload,
                    uint64_t seed, Error *err);

// The distribution of a `spec` that names no file. Its `ignored` label is in `special`.
bool fill_resolve(Fill *out, const FillSpec *spec, Dtype dtype, const Scope *scope, Error *err);

// What a workload takes at the least: by default no flops, and every tensor moved once.
bool workload_cost(double *flops, double *bytes, const Problem *problem, const Workload *workload,
                   Error *err);

// The chip's peak rate for the problem: the highest among its float inputs' dtypes, or else among
// the others'. That of float32 is the tensor cores', as far as the tolerance allows.
double problem_peak_flops(const Problem *problem, const Chip *chip);

// The speed of light: the longer of the times that the bytes and the flops take.
bool workload_sol_us(double *out, const Problem *problem, const Workload *workload,
                     const Chip *chip, Error *err);
