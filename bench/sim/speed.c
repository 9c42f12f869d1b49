// The speed of a full run with its values, bounds and time, for each seed at the first workload.
// Each figure is the best of a few runs on the same tensors, so it leaves out the making of inputs
// and the host's first touch of each page.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bench/sim/bench.h"

enum { LEAST_RUNS = 3 };
#define LEAST_SECONDS 0.2

typedef bool Measure(double *figure, Bench *bench, const Program *program, Error *err);

// In G thread-instructions a second of CPU time. A sample says what the share that ran amounts to.
static bool measure_speed(double *speed, Bench *bench, const Program *program, Error *err) {
  SimResult sample;
  if (!bench_estimate(&sample, bench, program, bench->stage.problem->workloads.items, 0, err))
    return false;
  double spent = *speed = 0, instructions = (double)sample.counters.thread_instructions / 1e9;
  for (int i = 0; i < LEAST_RUNS || spent < LEAST_SECONDS; i++) {
    BenchRun run = {.share =
                        fmin((double)bench->limit / (double)sample.counters.warp_instructions, 1)};
    if (!bench_run(&run, bench, program, 0, err)) return false;
    *speed = fmax(*speed, run.share * instructions / run.cpu_seconds);
    spent += i ? run.cpu_seconds : 0;
  }
  printf("%-52s %5.2f G/s %7.4f s\n", program->source.name, *speed, instructions / *speed);
  return true;
}

// How many times sooner the run ends on several cores, which nothing else may be using.
static bool measure_scaling(double *gain, Bench *bench, const Program *program, Error *err) {
  double best[2] = {INFINITY, INFINITY}, spent = 0;
  for (int i = 0; i < LEAST_RUNS || spent < LEAST_SECONDS; i++) {
    BenchRun runs[2] = {{.share = 1}, {.share = 1, .cores = bench->cores}};
    for (size_t j = 0; j < 2; j++) {
      if (!bench_run(&runs[j], bench, program, 0, err)) return false;
      best[j] = fmin(best[j], runs[j].wall_seconds);
    }
    spent += i ? runs[0].wall_seconds : 0;
    if (runs[0].result.time_us != runs[1].result.time_us ||
        memcmp(&runs[0].result.counters, &runs[1].result.counters, sizeof(Counters)) != 0)
      return FAIL(err, ERROR_INPUT, "%s has another result on %d cores", program->source.name,
                  bench->cores);
  }
  *gain = best[0] / best[1];
  printf("%-52s %7.4f s %7.4f s %5.2f\n", program->source.name, best[0], best[1], *gain);
  return true;
}

static bool measure_seeds(Bench *bench, char *const *problems, Measure *measure, const char *unit,
                          Error *err) {
  double logs = 0, figure;
  int kernels = 0;
  for (; *problems; problems++) {
    const Problem *problem = bench_begin(bench, *problems, err);
    if (!problem) return false;
    for (size_t i = 0; i < problem->seeds.count; i++, kernels++) {
      Program program;
      if (!bench_load(&program, bench, problem->seeds.items[i], err) ||
          !measure(&figure, bench, &program, err))
        return false;
      logs += log(figure);
    }
  }
  printf("%d kernels: %.2f %s (geometric mean)\n", kernels, exp(logs / kernels), unit);
  return true;
}

bool bench_speed(Bench *bench, char *const *problems, Error *err) {
  return measure_seeds(bench, problems, measure_speed, "G thread-instructions a second", err);
}

bool bench_cores(Bench *bench, char *const *problems, Error *err) {
  return measure_seeds(bench, problems, measure_scaling, "times as fast as on one core", err);
}
