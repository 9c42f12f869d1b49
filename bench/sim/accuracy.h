// accuracy.h: how well modelled times agree with measured ones.
#pragma once

#include "base/arena.h"

typedef struct {
  double modelled, measured;
  double noise; // of the measurement, as a share of it
} TimePair;

typedef VEC(TimePair) TimePairs;

// An error is the geometric mean of the larger time over the smaller, less one.
typedef struct {
  double error, scale, scaled_error; // the last is once the modelled times are divided by `scale`
  // Over the pairs of rows that differ by more than their noise: Spearman's coefficient, which is
  // that of all pairs' differences in rank.
  double rank_correlation;
  double pick; // how much slower than the best the row is that the model takes for it
} Accuracy;

Accuracy accuracy_of(TimePairs rows);
