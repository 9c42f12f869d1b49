#include "eval/judge/timing/timing.h"

// For sampled blocks, in warp instructions: when they give a time, and when they are only checked.
enum {
  TIME_EFFORT = 1 << 20,
  TIME_BUDGET = 20 << 20,
  CHECK_EFFORT = 1 << 17,
  CHECK_BUDGET = 2 << 20
};

// Far more warp instructions than a core simulates in a second.
#define IMPOSSIBLE_PACE 1e9

bool estimate_workload(Timing *out, KernelRun *run, const TestCase *test_case, uint64_t budget,
                       Error *err) {
  *out = (Timing){.estimated = true};
  if (!kernel_run_estimate(&out->model, run, &test_case->spec, TIME_EFFORT, budget, err))
    return false;
  out->time_us = out->model.time_us;
  return true;
}

// The full run has no race checks, so sampled blocks get them first.
static bool simulate_verified(Timing *out, KernelRun *run, TestCase *test_case, Error *err) {
  const JobLimits *limits = run->suite->oracle->limits;
  *out = (Timing){0};
  if (!kernel_run_estimate(&out->model, run, &test_case->spec, CHECK_EFFORT, CHECK_BUDGET, err))
    return false;
  if (!out->model.rough && (double)out->model.counters.warp_instructions >
                               IMPOSSIBLE_PACE * limits->cores * limits->seconds)
    return FAIL_OUT_OF_TIME(err, limits, kernel_run_describe(run, &test_case->spec));
  if (!kernel_run_simulate(&out->model, &out->sampled, run, test_case, err)) return false;
  out->time_us = out->model.time_us;
  return true;
}

static bool has_estimate(const Timing *timing) {
  return timing->time_us > 0 && !timing->model.rough;
}

static bool simulate_quickly(Timing *out, KernelRun *run, TestCase *test_case, Error *err) {
  if (!estimate_workload(out, run, test_case, TIME_BUDGET, err)) return false;
  if (has_estimate(out) || !kernel_run_is_passing(run)) return true;
  if (!kernel_run_in_full(&out->model, run, &test_case->spec, err)) return false;
  out->time_us = out->model.time_us;
  return true;
}

// A reference that is the baseline too may have run already.
static bool simulate_baseline(Timing *out, KernelRun *run, TestCase *test_case, Error *err) {
  const Problem *problem = run->suite->problem;
  *out = (Timing){.time_us = test_case->output ? test_case->output->time_us : 0};
  if (out->time_us > 0 && problem->baseline.text == problem->reference.text) return true;
  Timing estimate;
  if (!estimate_workload(&estimate, run, test_case, TIME_BUDGET, err)) return false;
  bool is_costly = estimate.model.counters.warp_instructions > BUDGET_BASELINE ||
                   test_case_bytes(run->suite, test_case) > 2 * LARGE_BYTES;
  *out = estimate;
  if (has_estimate(&estimate) && is_costly) return true;
  *out = (Timing){0};
  bool ok = kernel_run_simulate(&out->model, &out->sampled, run, test_case, err);
  out->time_us = out->model.time_us;
  if (!ok && err->past_limit && estimate.time_us > 0) return *out = estimate, true;
  return ok;
}

bool time_workload(Timing *out, KernelRun *run, TestCase *test_case, TimingMode mode, GpuSetup gpu,
                   Error *err) {
  static bool (*const simulate[])(Timing *, KernelRun *, TestCase *,
                                  Error *) = {[TIME_VERIFIED] = simulate_verified,
                                              [TIME_BASELINE] = simulate_baseline,
                                              [TIME_QUICKLY] = simulate_quickly};
  const Workload *workload = &test_case->spec.workload;
  *out = (Timing){0};
  if (!(run->suite->device->sim
            ? simulate[mode](out, run, test_case, err)
            : measure_kernel(&out->measurement, run, workload, mode == TIME_QUICKLY, gpu, err)))
    return false;
  if (run->suite->device->gpu) out->time_us = out->measurement.time_us;
  if (kernel_run_is_passing(run) && !(out->time_us > 0))
    finding_set(run->finding, VERDICT_MALFORMED, "%s: nothing is launched at %s", run->name,
                shape_format(run->arena, run->suite->problem, &workload->shape));
  return true;
}

typedef struct {
  TestCases test_cases;
  Timing *timings;
  TimingMode mode;
  GpuSetup gpu;
} TimingArgs;

static bool time_one(KernelRun *run, size_t index, void *context, Error *err) {
  const TimingArgs *plan = context;
  return time_workload(&plan->timings[index], run, plan->test_cases.items[index], plan->mode,
                       plan->gpu, err);
}

Timing *time_workloads(KernelRun *run, TimingMode mode, GpuSetup gpu, Error *err) {
  TestCases test_cases = test_suite_workloads(run->arena, run->suite);
  Timing *timings = NEW(run->arena, Timing, test_cases.count);
  return kernel_run_each(run, test_cases, time_one, &(TimingArgs){test_cases, timings, mode, gpu},
                         err)
             ? timings
             : NULL;
}
