// What is said of a kernel that is right so far: its times, its counters and its cell.
#include <math.h>

#include "eval/judge/context.h"

static void take_counters(JudgeContext *h, WorkloadResult *result, const RunResult *run) {
  result->simulated = true;
  result->counters = run->counters;
  result->bottleneck = run->bottleneck;
  result->occupancy = run->occupancy;
  if (!h->out->hot_lines.count) h->out->hot_lines = run->hot_lines;
}

static bool take_timing(WorkloadResult *out, JudgeContext *h, const Workload *workload,
                        Timing timing, Error *err) {
  const Problem *problem = h->subject->problem;
  const DeviceInfo *info = &h->config->device->info;
  bool quick = h->job->kind == JOB_ESTIMATE;
  *out = (WorkloadResult){shape_free_axes(h->trial.arena, h->job->problem, &workload->shape),
                          .weight = workload->weight};
  if (!workload_sol_us(&out->sol_us, problem, workload, &info->chip, err)) return false;
  bool doubtful = info->measured && timing.run.time_us < out->sol_us;
  if (doubtful && !kernel_run_time(&timing, &h->trial, workload, quick, err)) return false;
  out->time_us = timing.run.time_us;
  out->reduced = timing.reduced;
  out->sampling = timing.sampling;
  out->rival_us = timing.rival_us;
  if (timing.doubt) context_warn(h, timing.doubt);
  h->out->noise = fmax(h->out->noise, timing.noise);
  if (!info->measured) take_counters(h, out, &timing.run);
  if (kernel_run_is_open(&h->trial) && out->time_us < out->sol_us)
    context_warn(h, text_format(h->trial.arena,
                                "at %s it beats the speed of light: %.3g us against sol_us %.3g",
                                shape_spell(&h->arena, problem, &workload->shape), out->time_us,
                                out->sol_us));
  return true;
}

bool figures_time(JudgeContext *h, Error *err) {
  const Problem *problem = h->subject->problem;
  Timing *timings;
  if (!kernel_run_time_all(&timings, &h->trial, h->job->kind == JOB_ESTIMATE, err)) return false;
  for (size_t i = 0; kernel_run_is_open(&h->trial) && i < problem->workloads.count; i++) {
    WorkloadResult result;
    if (!take_timing(&result, h, &problem->workloads.items[i], timings[i], err)) return false;
    PUSH(h->trial.arena, h->out->workloads, result);
  }
  return true;
}

bool figures_compare(JudgeContext *h, Error *err) {
  Subject *subject = h->subject;
  if (!subject_time_baseline(subject, err)) return false;
  for (size_t i = 0; i < h->out->workloads.count; i++) {
    WorkloadResult *result = &h->out->workloads.items[i];
    result->baseline_us = subject->baseline_us[i];
    result->cublas_us = subject->cublas_us[i];
    result->eager_us = subject->torch.eager_us[i];
    result->compiled_us = subject->torch.compiled_us[i];
  }
  for (size_t i = 0; i < subject->warnings.count; i++)
    context_warn(h, text_copy(h->trial.arena, subject->warnings.items[i]));
  evaluation_summarize(h->out);
  return true;
}

// Counters are a bonus on a GPU: whatever stops the simulator only leaves them out.
static void count_on_simulator(JudgeContext *h, WorkloadResult *result, const Workload *workload) {
  Finding finding = {0};
  KernelRun trial = context_on_simulator(h, &finding);
  Timing timing;
  Error ignored;
  if (!kernel_run_time(&timing, &trial, workload, true, &ignored) || !kernel_run_is_open(&trial))
    return;
  take_counters(h, result, &timing.run);
  result->modelled_us = timing.run.time_us;
}

bool figures_describe(JudgeContext *h, Error *err) {
  const Problem *problem = h->subject->problem;
  size_t launches = 0;
  for (size_t i = 0; i < problem->workloads.count; i++) {
    const Workload *workload = &problem->workloads.items[i];
    if (h->simulated.kernel) count_on_simulator(h, &h->out->workloads.items[i], workload);
    Scope scope;
    Route route;
    if (!workload_scope(&scope, &h->arena, problem, workload, 0, err) ||
        !program_route(&route, &h->arena, &h->loaded, &scope, err))
      return blame_directives(&h->finding, err);
    launches = MAX(launches, route.launches);
  }
  h->out->cell = cell_of(h->out, problem, &h->traits, launches);
  return true;
}

// It comes last, since a profiler that fails may take the device with it.
bool figures_profile(JudgeContext *h, Error *err) {
  Oracle *oracle = h->subject->oracle;
  if (!h->job->profile || oracle_is_simulated(oracle)) return true;
  for (size_t i = 0; i < h->out->workloads.count; i++) {
    TestCase *test_case =
        oracle_round(oracle, &oracle->problem->workloads.items[i], DISTRIBUTION_NORMAL, 0);
    RunResult run;
    if (!kernel_run_run(&run, &h->trial, test_case, (RunOptions){.mode = RUN_PROFILE}, err))
      return false;
    h->out->workloads.items[i].profile = run.profile;
    h->out->no_profile = run.no_profile;
    if (!run.profile.measured || oracle->device->lost) break;
  }
  return true;
}
