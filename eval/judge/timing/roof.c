#include "eval/judge/timing/roof.h"

#include <math.h>

#include "eval/problem/shape.h"

// An atomic reads and writes at most a vector of 16 bytes.
enum { ATOMIC_BYTES = 32 };

// No more than the threads ask for, which a library's do not show.
static double bytes_asked_for(const WorkloadResult *result, double outputs) {
  const Counters *c = &result->counters;
  if (!result->simulated || result->library_share > 0) return INFINITY;
  return (double)(c->global_load_bytes + c->async_copy_bytes + ATOMIC_BYTES * c->global_atomics) +
         fmax((double)c->global_store_bytes, outputs);
}

bool roof_place(WorkloadResult *result, const Problem *problem, const Workload *workload,
                const Chip *chip, double unread_bytes) {
  double flops, bytes, outputs = shape_bytes_of(problem, &workload->shape, ACCESS_OUTPUT);
  workload_cost(&flops, &bytes, problem, workload, &(Error){0}); // it was checked on loading
  double traffic = shape_bytes(problem, &workload->shape) +
                   shape_bytes_of(problem, &workload->shape, ACCESS_INOUT);
  result->bytes = fmin(fmin(bytes, traffic - unread_bytes), bytes_asked_for(result, outputs));
  double memory_us = 1e6 * result->bytes / chip->bandwidth;
  double writing_us = 1e6 * fmin(outputs, result->bytes) / chip->bandwidth;
  double fastest = fmin(result->time_us, result->baseline_us);
  // Algebra may spare arithmetic, and the L2 may hold the outputs or the inputs.
  const double limits[] = {fmax(memory_us, 1e6 * flops / problem_peak_flops(problem, chip)),
                           memory_us, fmax(memory_us - writing_us, writing_us), fastest / 2};
  size_t i = 0;
  while (limits[i] > fastest) i++;
  result->sol_us = limits[i];
  return i > 0;
}
