// The time of a workload on a GPU: the median of checked runs.
#include "base/clock.h"
#include "eval/judge/kernel_run.h"

enum { INPUT_SETS = 4, FEWEST_SAMPLES = 3, USUAL_FEWEST_SAMPLES = 10 };

#define WANTED_NOISE 0.01
#define SAMPLING_SECONDS 2.0

typedef struct {
  KernelRun *trial;
  Samples all, calm;
  const char *disturbance; // the latest
  RunResult run;           // the same
} Series;

// Disturbed samples are left out while they are the exception.
static const Samples *kept(const Series *series) {
  return 2 * series->calm.count > series->all.count ? &series->calm : &series->all;
}

static bool has_enough(const Series *series, bool quick, double deadline) {
  const Samples *samples = kept(series);
  if (series->all.count == MAX_SAMPLES || !series->trial || !kernel_run_is_open(series->trial))
    return true;
  if (quick || clock_now() > deadline) return samples->count >= FEWEST_SAMPLES;
  return samples->count >= USUAL_FEWEST_SAMPLES && samples_noise(samples) <= WANTED_NOISE;
}

static void add_sample(Series *series) {
  const RunResult *run = &series->run;
  samples_add(&series->all, run->time_us);
  if (run->disturbance)
    series->disturbance = run->disturbance;
  else
    samples_add(&series->calm, run->time_us);
}

static bool sample(Series *series, TestCase *test_case, bool quick, Error *err) {
  KernelRun *trial = series->trial;
  if (!trial || !kernel_run_is_open(trial)) return true;
  RunResult *run = &series->run;
  if (!(quick ? kernel_run_run(run, trial, test_case, (RunOptions){.mode = RUN_TIME}, err)
              : kernel_run_check(run, trial, test_case, RUN_TIME, err)))
    return false;
  add_sample(series);
  return true;
}

static void report(Timing *out, const Series *series, const Workload *workload) {
  const Samples *samples = kept(series);
  KernelRun *trial = series->trial;
  out->run = series->run;
  out->run.time_us = samples_median(samples);
  out->noise = samples_noise(samples);
  out->sampling = (Sampling){(int)samples->count,   (int)(series->all.count - series->calm.count),
                             samples->sorted[0],    samples->sorted[samples->count - 1],
                             series->run.clock_mhz, series->run.launches};
  if (samples == &series->all)
    out->doubt = text_format(trial->arena, "at %s, %d of %d samples may be too long: %s",
                             shape_spell(trial->arena, trial->oracle->problem, &workload->shape),
                             out->sampling.disturbed, out->sampling.samples, series->disturbance);
}

// The checked runs on each input set also warm the kernel up. After them it cannot tell which set
// comes next.
bool kernel_run_measure(Timing *out, KernelRun *trial, const Workload *workload, bool quick,
                        Error *err) {
  TestCase *sets[INPUT_SETS];
  for (size_t i = 0; i < INPUT_SETS; i++) {
    sets[i] = oracle_round(trial->oracle, workload, DISTRIBUTION_NORMAL, quick ? 0 : i);
    if (!quick && !kernel_run_check(&out->run, trial, sets[i], RUN_CHECK, err)) return false;
  }
  Series own = {.trial = trial}, rival = {.trial = trial->rival};
  double deadline = clock_now() + SAMPLING_SECONDS;
  while (kernel_run_is_open(trial) &&
         !(has_enough(&own, quick, deadline) && has_enough(&rival, quick, deadline))) {
    TestCase *test_case = sets[rng_below(&trial->rng, INPUT_SETS)];
    if (!sample(&own, test_case, quick, err) ||
        (kernel_run_is_open(trial) && !sample(&rival, test_case, quick, err)))
      return false;
  }
  if (!kernel_run_is_open(trial)) return true;
  report(out, &own, workload);
  if (rival.trial && kernel_run_is_open(rival.trial)) out->rival_us = samples_median(kept(&rival));
  return true;
}

bool kernel_run_measure_by(Timing *out, KernelRun *trial, const Workload *workload,
                           bool (*take)(RunResult *, void *, Error *), void *context, Error *err) {
  Series series = {.trial = trial};
  for (double deadline = clock_now() + SAMPLING_SECONDS; !has_enough(&series, false, deadline);) {
    if (!take(&series.run, context, err)) return false;
    add_sample(&series);
  }
  report(out, &series, workload);
  return true;
}
