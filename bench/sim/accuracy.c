#include "bench/sim/accuracy.h"

#include <math.h>

static double log_ratio(TimePair row) {
  return log(row.modelled / row.measured);
}

// Twice the usual ranks, less their mean, so that equal times share one.
static TimePair *ranks_of(Arena *arena, TimePairs rows) {
  TimePair *ranks = NEW(arena, TimePair, rows.count);
  for (size_t i = 0; i < rows.count; i++)
    for (const TimePair *row = &rows.items[i], *other = rows.items; other < rows.items + rows.count;
         other++) {
      ranks[i].modelled += (other->modelled < row->modelled) - (other->modelled > row->modelled);
      ranks[i].measured += (other->measured < row->measured) - (other->measured > row->measured);
    }
  return ranks;
}

static double rank_correlation(TimePairs rows) {
  Arena arena = {0};
  const TimePair *ranks = ranks_of(&arena, rows);
  double products = 0, ours = 0, theirs = 0;
  for (size_t i = 0; i < rows.count; i++)
    for (size_t j = 0; j < i; j++) {
      TimePair a = rows.items[i], b = rows.items[j];
      if (fabs(log(a.measured / b.measured)) <= a.noise + b.noise) continue;
      double modelled = ranks[i].modelled - ranks[j].modelled;
      double measured = ranks[i].measured - ranks[j].measured;
      products += modelled * measured;
      ours += modelled * modelled;
      theirs += measured * measured;
    }
  arena_free(&arena);
  return products / sqrt(ours * theirs);
}

Accuracy accuracy_of(TimePairs rows) {
  double count = (double)rows.count, bias = 0, error = 0, scaled = 0, best = INFINITY;
  TimePair pick = {INFINITY, 0, 0};
  for (size_t i = 0; i < rows.count; i++) {
    bias += log_ratio(rows.items[i]) / count;
    best = fmin(best, rows.items[i].measured);
    if (rows.items[i].modelled < pick.modelled) pick = rows.items[i];
  }
  for (size_t i = 0; i < rows.count; i++) {
    error += fabs(log_ratio(rows.items[i])) / count;
    scaled += fabs(log_ratio(rows.items[i]) - bias) / count;
  }
  return (Accuracy){expm1(error), exp(bias), expm1(scaled), rank_correlation(rows),
                    pick.measured / best - 1};
}
