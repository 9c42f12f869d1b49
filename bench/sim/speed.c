// The speed of a full run with its values, bounds and time, for each seed at the first workload.
#include <math.h>
#include <stdio.h>

#include "bench/sim/bench.h"

// In G thread-instructions a second. A sample says what the share that was run amounts to.
static bool measure(double *speed, Bench *bench, Source source, Error *err) {
  Program program;
  SimResult sample, full;
  double seconds;
  if (!bench_load(&program, bench, source, err) ||
      !bench_estimate(&sample, bench, &program, 0, 0, err))
    return false;
  double share = fmin((double)bench->limit / (double)sample.counters.warp_instructions, 1);
  if (!bench_run(&full, &seconds, &share, bench, &program, 0, err)) return false;
  *speed = share * (double)sample.counters.thread_instructions / seconds / 1e9;
  printf("%-52s %5.2f G/s %6.3f s\n", source.name, *speed, seconds);
  return true;
}

bool bench_speed(Bench *bench, char *const *problems, Error *err) {
  double logs = 0, speed;
  int kernels = 0;
  for (; *problems; problems++) {
    const Problem *problem = bench_begin(bench, *problems, err);
    if (!problem) return false;
    for (size_t i = 0; i < problem->seeds.count; i++, kernels++) {
      if (!measure(&speed, bench, problem->seeds.items[i], err)) return false;
      logs += log(speed);
    }
  }
  printf("%d kernels: %.2f G thread-instructions a second (geometric mean)\n", kernels,
         exp(logs / kernels));
  return true;
}
