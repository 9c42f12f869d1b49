#include "search/training/reward.h"

#include <math.h>

#include "search/candidate.h"

static const double FOR_BEING_RIGHT = 0.1;

// How often the time must be halved to reach the speed of light. A workload that beats it, which is
// more likely a flaw than a feat, makes up for no other.
static double halvings_left(const Evaluation *evaluation) {
  double sum = 0, weights = 0;
  EACH (result, evaluation->workloads) {
    double sol_us = fmax(fmax(result->nominal_sol_us, result->sol_us), LEAST_SOL_US);
    sum += result->weight * fmax(log2(result->time_us / sol_us), 0);
    weights += result->weight;
  }
  return sum / weights;
}

double reward_of(const Evaluation *evaluation) {
  if (evaluation->verdict != VERDICT_OK) return 0;
  return FOR_BEING_RIGHT + (1 - FOR_BEING_RIGHT) / (1 + halvings_left(evaluation));
}
