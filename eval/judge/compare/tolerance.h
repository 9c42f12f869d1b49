// tolerance.h: the rule of eval/numerics/tolerance_rule.h, applied to whole tensors on the host.
#pragma once

#include "eval/numerics/tolerance_rule.h"
#include "eval/problem/problem.h"

// What one tensor should hold.
typedef struct {
  Array want;
  Array before; // with no data unless the tensor is updated in place
  Tolerance tolerance;
  double scale;           // S
  double *spread;         // D for each element; NULL for none
  Magnitudes *magnitudes; // of `want`, or of its change
} Expected;

// Whether D applies: not to indices, nor where the problem gives a tolerance of zero.
bool tolerance_has_spread(Tolerance tolerance, Dtype dtype);
bool expected_has_spread(const Expected *expected);

// Adds the magnitudes of `want`, or of its change, to `out`.
void expected_count_magnitudes(Magnitudes *out, const Expected *expected);

// Raises each element's D to how far `other` is from `expected` there, unless that is more than
// `limit` times |want| + S.
void spread_widen(Expected *expected, Arena *arena, const Expected *other, double limit);

ToleranceTerms expected_terms(const Expected *expected);

typedef struct {
  uint64_t index;
  double got, want, allowed;
} Miss;

// Finds the first wrong element from `miss->index` on. False if there is none.
bool next_miss(Miss *miss, const Array *got, const Expected *expected);

// Calls `visit` for every wrong element, and returns their number.
uint64_t each_miss(const Array *got, const Expected *expected, void (*visit)(void *, const Miss *),
                   void *context);
