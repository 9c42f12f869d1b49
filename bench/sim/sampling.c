// The time from sampled blocks against that from all, for the baseline and each seed at each
// workload that can run in full.
#include <math.h>
#include <stdio.h>

#include "bench/sim/bench.h"

enum { SAMPLES = 3 };

typedef struct {
  int cases;
  double sum, worst; // of the errors
} Tally;

static bool compare(Tally *tally, Bench *bench, const Program *program, size_t workload,
                    Error *err) {
  SimResult sample;
  BenchRun full = {.share = 1};
  double worst = 0;
  for (uint64_t seed = 0; seed < SAMPLES; seed++) {
    if (!bench_estimate(&sample, bench, program, &bench->stage.problem->workloads.items[workload],
                        seed, err))
      return false;
    if (!seed && sample.counters.warp_instructions > bench->limit) return true;
    if (!seed && !bench_run(&full, bench, program, workload, err)) return false;
    double error = sample.time_us / full.result.time_us - 1;
    if (fabs(error) > fabs(worst)) worst = error;
  }
  printf("%-52s workload %zu %9.1f us %+6.1f%%\n", program->source.name, workload + 1,
         full.result.time_us, 100 * worst);
  *tally = (Tally){tally->cases + 1, tally->sum + fabs(worst), fmax(tally->worst, fabs(worst))};
  return true;
}

bool bench_sampling(Bench *bench, char *const *problems, Error *err) {
  Tally tally = {0};
  for (; *problems; problems++) {
    const Problem *problem = bench_begin(bench, *problems, err);
    if (!problem) return false;
    for (size_t i = 0; i <= problem->seeds.count; i++) {
      Program program;
      if (!bench_load(&program, bench, i ? problem->seeds.items[i - 1] : problem->baseline, err))
        return false;
      for (size_t workload = 0; workload < problem->workloads.count; workload++)
        if (!compare(&tally, bench, &program, workload, err)) return false;
    }
  }
  printf("%d cases, each the worst of %d samples: off by %.1f%% in the mean, %.1f%% at the most\n",
         tally.cases, SAMPLES, 100 * tally.sum / tally.cases, 100 * tally.worst);
  return true;
}
