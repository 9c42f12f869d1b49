#include "eval/judge/compare/tolerance.h"

#include <math.h>

enum { CHUNK = 256 };

bool tolerance_has_spread(Tolerance tolerance, Dtype dtype) {
  return tolerance_uses_spread(element_format(dtype), tolerance.rtol, tolerance.atol);
}

bool expected_has_spread(const Expected *expected) {
  return expected->want.layout.count &&
         tolerance_has_spread(expected->tolerance, expected->want.dtype);
}

// What is judged: the wanted values, or their changes.
static void decode_targets(double *out, const Expected *expected, uint64_t first, size_t count) {
  array_decode(out, &expected->want, first, count);
  if (!expected->before.data) return;
  double before[CHUNK];
  array_decode(before, &expected->before, first, count);
  for (size_t i = 0; i < count; i++) out[i] = tolerance_target(out[i], before[i]);
}

void expected_count_magnitudes(Magnitudes *out, const Expected *expected) {
  uint64_t total = expected->want.layout.count;
  for (uint64_t first = 0; first < total; first += CHUNK) {
    double values[CHUNK];
    size_t count = MIN(total - first, CHUNK);
    decode_targets(values, expected, first, count);
    for (size_t i = 0; i < count; i++) out->bins[magnitude_bin(values[i])]++;
  }
}

void spread_widen(Expected *expected, Arena *arena, const Expected *other, double limit) {
  uint64_t total = expected->want.layout.count;
  if (!expected->spread) expected->spread = NEW(arena, double, total);
  for (uint64_t first = 0; first < total; first += CHUNK) {
    double ours[CHUNK], theirs[CHUNK], *spread = expected->spread + first;
    size_t count = MIN(total - first, CHUNK);
    decode_targets(ours, expected, first, count);
    decode_targets(theirs, other, first, count);
    for (size_t i = 0; i < count; i++)
      if (!(fabs(ours[i] - theirs[i]) > limit * (fabs(ours[i]) + expected->scale)))
        spread[i] = tolerance_spread(spread[i], ours[i], theirs[i]);
  }
}

ToleranceTerms expected_terms(const Expected *expected) {
  return tolerance_terms_of(element_format(expected->want.dtype), expected->tolerance.rtol,
                            expected->tolerance.atol, expected->scale, expected->before.data);
}

static Bits64 int64_at(const Array *array, uint64_t index) {
  return element_load(element_format(DTYPE_INT64), array->data,
                      layout_offset(&array->layout, index));
}

// Returns the number of wrong elements among `count`.
static size_t find_misses(Miss out[CHUNK], const Array *array, const Expected *expected,
                          uint64_t first, size_t count) {
  double got[CHUNK], want[CHUNK], before[CHUNK];
  array_decode(got, array, first, count);
  array_decode(want, &expected->want, first, count);
  if (expected->before.data) array_decode(before, &expected->before, first, count);
  ToleranceTerms terms = expected_terms(expected);
  bool wide = array->dtype == DTYPE_INT64 && expected->want.dtype == DTYPE_INT64;
  size_t found = 0;
  for (size_t i = 0; i < count; i++) {
    if (!wide && fabs(got[i] - want[i]) <= terms.least) continue; // as nearly all are
    double spread = expected->spread ? expected->spread[first + i] : 0;
    double bound = tolerance_bound(terms, want[i], expected->before.data ? before[i] : 0, spread);
    double error = wide ? tolerance_error(element_format(DTYPE_INT64), int64_at(array, first + i),
                                          int64_at(&expected->want, first + i))
                        : tolerance_distance(got[i], want[i]);
    if (!(error <= bound)) out[found++] = (Miss){first + i, got[i], want[i], bound};
  }
  return found;
}

bool next_miss(Miss *miss, const Array *got, const Expected *expected) {
  uint64_t total = got->layout.count;
  for (uint64_t first = miss->index; first < total; first += CHUNK) {
    Miss misses[CHUNK];
    if (!find_misses(misses, got, expected, first, MIN(total - first, CHUNK))) continue;
    *miss = misses[0];
    return true;
  }
  return false;
}

uint64_t each_miss(const Array *got, const Expected *expected, void (*visit)(void *, const Miss *),
                   void *context) {
  uint64_t total = got->layout.count, wrong = 0;
  for (uint64_t first = 0; first < total; first += CHUNK) {
    Miss misses[CHUNK];
    size_t found = find_misses(misses, got, expected, first, MIN(total - first, CHUNK));
    for (size_t i = 0; i < found; i++) visit(context, &misses[i]);
    wrong += found;
  }
  return wrong;
}
