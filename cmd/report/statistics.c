#include "cmd/report/statistics.h"

#include <math.h>
#include <stdlib.h>

#include "base/rng.h"

enum { RESAMPLES = 1000, TAIL = RESAMPLES / 40 };

static int compare_numbers(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static void bootstrap(Estimate *estimate, const double *values, size_t count) {
  double means[RESAMPLES];
  Rng rng = {0};
  for (size_t i = 0; i < RESAMPLES; i++) {
    double sum = 0;
    for (size_t j = 0; j < count; j++) sum += values[rng_below(&rng, count)];
    means[i] = sum / (double)count;
  }
  qsort(means, RESAMPLES, sizeof *means, compare_numbers);
  estimate->low = means[TAIL];
  estimate->high = means[RESAMPLES - 1 - TAIL];
}

Estimate statistics_mean(const double *values, size_t count) {
  SCOPED Arena arena = {0};
  double *known = NEW(&arena, double, count), sum = 0;
  size_t size = 0;
  for (size_t i = 0; i < count; i++)
    if (!isnan(values[i])) sum += known[size++] = values[i];
  Estimate estimate = {size ? sum / (double)size : NAN, NAN, NAN};
  if (size > 1) bootstrap(&estimate, known, size);
  return estimate;
}

// 1 − C(samples − passes, k) / C(samples, k), as a product that cannot overflow.
double statistics_pass_at(int64_t k, int64_t samples, int64_t passes) {
  if (samples - passes < k) return passes > 0;
  double all_fail = 1;
  for (int64_t i = 0; i < k; i++)
    all_fail *= (double)(samples - passes - i) / (double)(samples - i);
  return 1 - all_fail;
}
