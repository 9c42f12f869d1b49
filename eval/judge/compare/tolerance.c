#include "eval/judge/compare/tolerance.h"

#include <math.h>
#include <string.h>

enum { CHUNK = 256 };

bool tolerance_has_spread(Tolerance tolerance, Dtype dtype) {
  bool holds_indices = !dtype_is_float(dtype) && dtype_info(dtype)->size >= 4;
  return !holds_indices && !(tolerance.rtol == 0 && !(tolerance.atol > 0));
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
  for (size_t i = 0; i < count; i++) out[i] -= isfinite(before[i]) ? before[i] : 0;
}

static double sum_of_squares(const double *values, size_t count) {
  double sums[4] = {0};
  for (size_t i = 0; i < count; i += COUNT(sums))
    for (size_t j = 0; j < COUNT(sums); j++) sums[j] += values[i + j] * values[i + j];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// A whole chunk counts as one value, its norm, unless the squares leave a double's range.
static void add_values(Moments *moments, const double *values, size_t count) {
  double squares = count == CHUNK ? sum_of_squares(values, CHUNK) : 0;
  if (isnormal(squares)) {
    moments_add(moments, sqrt(squares));
    moments->count += CHUNK - 1;
    return;
  }
  for (size_t i = 0; i < count; i++) moments_add(moments, values[i]);
}

Moments moments_of(const Expected *expected) {
  Moments moments = {0};
  uint64_t total = expected->want.layout.count;
  for (uint64_t first = 0; first < total; first += CHUNK) {
    double values[CHUNK];
    size_t count = MIN(total - first, CHUNK);
    decode_targets(values, expected, first, count);
    add_values(&moments, values, count);
  }
  return moments;
}

void spread_widen(Expected *expected, Arena *arena, const Expected *other) {
  uint64_t total = expected->want.layout.count;
  if (!expected->spread) expected->spread = NEW(arena, double, total);
  for (uint64_t first = 0; first < total; first += CHUNK) {
    double ours[CHUNK], theirs[CHUNK], *spread = expected->spread + first;
    size_t count = MIN(total - first, CHUNK);
    decode_targets(ours, expected, first, count);
    decode_targets(theirs, other, first, count);
    for (size_t i = 0; i < count; i++)
      if (isfinite(ours[i] - theirs[i])) spread[i] = fmax(spread[i], fabs(ours[i] - theirs[i]));
  }
}

// The power of two at or below the magnitude; 0 if the value is not finite.
static double power_below(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  bits &= 0x7FF0000000000000;
  memcpy(&value, &bits, sizeof value);
  return isfinite(value) ? value : 0;
}

void tolerance_terms(double *rtol, double *least, const Expected *expected) {
  const DtypeInfo *info = dtype_info(expected->want.dtype);
  Tolerance given = expected->tolerance;
  *rtol = isnan(given.rtol) ? info->rtol : given.rtol;
  *least = (isnan(given.atol) ? *rtol * expected->scale : given.atol) + info->step;
}

static void decode_allowances(double *out, const Expected *expected, const double *want,
                              uint64_t first, size_t count) {
  double rtol, least;
  tolerance_terms(&rtol, &least, expected);
  decode_targets(out, expected, first, count);
  for (size_t i = 0; i < count; i++) out[i] = rtol * fabs(out[i]) + least;
  for (size_t i = 0; expected->spread && i < count; i++) out[i] += expected->spread[first + i];
  if (!expected->before.data || !dtype_is_float(expected->want.dtype)) return;
  double epsilon = ldexp(1, -dtype_info(expected->want.dtype)->fraction_bits);
  for (size_t i = 0; i < count; i++) out[i] += epsilon * power_below(want[i]);
}

// An int64 may have more bits than a double.
static double wide_difference(const Array *got, const Array *want, uint64_t index) {
  int64_t a, b;
  memcpy(&a, got->data + 8 * layout_offset(&got->layout, index), 8);
  memcpy(&b, want->data + 8 * layout_offset(&want->layout, index), 8);
  return (double)((__int128)a - b);
}

// Returns the number of wrong elements among `count`.
static size_t find_misses(Miss out[CHUNK], const Array *array, const Expected *expected,
                          uint64_t first, size_t count) {
  double got[CHUNK], want[CHUNK], allowed[CHUNK];
  array_decode(got, array, first, count);
  array_decode(want, &expected->want, first, count);
  decode_allowances(allowed, expected, want, first, count);
  size_t found = 0;
  bool wide = array->dtype == DTYPE_INT64 && expected->want.dtype == DTYPE_INT64;
  for (size_t i = 0; i < count; i++) {
    double error = wide ? wide_difference(array, &expected->want, first + i) : got[i] - want[i];
    bool right = isinf(want[i]) ? got[i] == want[i] : fabs(error) <= allowed[i];
    if (!right) out[found++] = (Miss){first + i, got[i], want[i], allowed[i]};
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
