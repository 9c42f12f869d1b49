// The time of a workload: modelled from one run, or the median of measured ones.
#include "eval/judge/budgets.h"
#include "eval/judge/kernel_run.h"

// A full run's pace at its start may mislead, so a sample has the last word on its cost.
static bool model(Timing *out, KernelRun *trial, TestCase *test_case, bool quick, Error *err) {
  bool answered = false;
  if (!quick &&
      !oracle_affords(&answered, trial->oracle, test_case, REFERENCE_FACTOR * BUDGET_WORKLOAD, err))
    return false;
  if (answered &&
      !kernel_run_try_check(&out->run, trial, test_case, RUN_TIME, BUDGET_WORKLOAD, err))
    return false;
  if (answered && !out->run.gave_up) return true;
  if (!kernel_run_run(&out->run, trial, test_case, (RunOptions){.mode = RUN_SAMPLE}, err))
    return false;
  if (quick || !kernel_run_is_open(trial)) return true;
  return answered && out->run.counters.warp_instructions <= BUDGET_WORKLOAD
             ? kernel_run_check(&out->run, trial, test_case, RUN_TIME, err)
             : kernel_run_check_sampled(out, trial, test_case, err);
}

static bool time_round(Timing *out, KernelRun *trial, TestCase *test_case, bool quick, Error *err) {
  const Workload *workload = &test_case->draw.workload;
  *out = (Timing){0};
  if (!kernel_run_is_open(trial)) return true;
  if (!(oracle_is_simulated(trial->oracle) ? model(out, trial, test_case, quick, err)
                                           : kernel_run_measure(out, trial, workload, quick, err)))
    return false;
  if (kernel_run_is_open(trial) && !(out->run.time_us > 0))
    finding_set(trial->finding, VERDICT_MALFORMED, "%s: nothing is launched at %s",
                trial->program->source.name,
                shape_spell(trial->arena, trial->oracle->problem, &workload->shape));
  return true;
}

bool kernel_run_time(Timing *out, KernelRun *trial, const Workload *workload, bool quick,
                     Error *err) {
  return time_round(out, trial, oracle_round(trial->oracle, workload, DISTRIBUTION_NORMAL, 0),
                    quick, err);
}

typedef struct {
  TestCases test_cases;
  Timing *timings;
  bool quick;
} Timetable;

static bool time_one(KernelRun *trial, size_t index, void *context, Error *err) {
  const Timetable *table = context;
  return time_round(&table->timings[index], trial, table->test_cases.items[index], table->quick,
                    err);
}

bool kernel_run_time_all(Timing **out, KernelRun *trial, bool quick, Error *err) {
  TestCases test_cases = oracle_workload_rounds(trial->arena, trial->oracle);
  *out = NEW(trial->arena, Timing, test_cases.count);
  return kernel_run_each(trial, test_cases, time_one, &(Timetable){test_cases, *out, quick}, err);
}
