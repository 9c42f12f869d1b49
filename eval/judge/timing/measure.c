#include "eval/judge/timing/measure.h"

#include "base/clock.h"

enum { INPUT_SETS = 4, FEWEST_SAMPLES = 3, USUAL_FEWEST_SAMPLES = 10 };

#define WANTED_NOISE 0.01
#define SAMPLING_SECONDS 2.0

typedef struct {
  Samples all, undisturbed;
  const char *disturbance; // of the latest sample that had one
  GpuTiming latest;
} SampleSeries;

// Disturbed samples are left out while they are the exception.
static const Samples *kept(const SampleSeries *series) {
  return 2 * series->undisturbed.count > series->all.count ? &series->undisturbed : &series->all;
}

static bool has_enough(const SampleSeries *series, bool quick, double deadline) {
  const Samples *samples = kept(series);
  if (series->all.count == MAX_SAMPLES) return true;
  if (quick || clock_now() > deadline) return samples->count >= FEWEST_SAMPLES;
  return samples->count >= USUAL_FEWEST_SAMPLES && samples_noise(samples) <= WANTED_NOISE;
}

static void add_latest(SampleSeries *series) {
  if (series->all.count == MAX_SAMPLES) return;
  samples_add(&series->all, series->latest.time_us);
  if (series->latest.disturbance)
    series->disturbance = series->latest.disturbance;
  else
    samples_add(&series->undisturbed, series->latest.time_us);
}

static Measurement summarize(const SampleSeries *series) {
  const Samples *samples = kept(series);
  Sampling sampling = {
      (int)samples->count,      (int)(series->all.count - series->undisturbed.count),
      samples->sorted[0],       samples->sorted[samples->count - 1],
      series->latest.clock_mhz, series->latest.launches};
  return (Measurement){samples_median(samples), samples_noise(samples), sampling,
                       series->latest.library_share,
                       .disturbance = samples == &series->all ? series->disturbance : NULL};
}

const char *measurement_warning(Arena *arena, const Measurement *measurement,
                                const Problem *problem, const Workload *workload) {
  return text_format(arena, "at %s, %d of %d samples may be too long: %s",
                     shape_format(arena, problem, &workload->shape),
                     measurement->sampling.disturbed, measurement->sampling.samples,
                     measurement->disturbance);
}

static bool is_running(const KernelRun *run) {
  return run && kernel_run_is_passing(run);
}

static bool take_sample(SampleSeries *series, KernelRun *run, TestCase *test_case, bool quick,
                        CacheState cache, Error *err) {
  if (!is_running(run)) return true;
  Device *device = run->suite->device;
  Arena scratch = {0};
  RunRequest request;
  series->latest = (GpuTiming){0};
  bool ok = (quick || test_case_prepare(run->suite, test_case, err)) &&
            kernel_run_plan(&request, &scratch, run, &test_case->spec, err) &&
            (!kernel_run_is_passing(run) ||
             device->gpu->time(&series->latest, run->arena, device, &request, cache, err));
  arena_free(&scratch);
  if (!ok) return false;
  kernel_run_report(run, &series->latest.finding, &test_case->spec);
  add_latest(series);
  return quick || kernel_run_compare(NULL, run, test_case, err);
}

// The checked runs on each set of inputs also warm the kernel up. After them it cannot tell which
// set comes next.
bool measure_kernel(Measurement *out, KernelRun *run, const Workload *workload, bool quick,
                    GpuSetup setup, Error *err) {
  TestCase *sets[INPUT_SETS];
  for (size_t i = 0; i < INPUT_SETS; i++) {
    sets[i] = test_suite_case(run->suite, workload, DISTRIBUTION_NORMAL, quick ? 0 : i);
    if (!quick && !kernel_run_check(run, sets[i], 0, err)) return false;
  }
  SampleSeries own = {0}, rivals = {0};
  KernelRun *rival = setup.rival;
  if (rival) rival->tensors = run->tensors;
  double deadline = clock_now() + SAMPLING_SECONDS;
  while (kernel_run_is_passing(run) &&
         !(has_enough(&own, quick, deadline) &&
           (!is_running(rival) || has_enough(&rivals, quick, deadline)))) {
    TestCase *test_case = sets[rng_below(&run->rng, INPUT_SETS)];
    if (!take_sample(&own, run, test_case, quick, setup.cache, err) ||
        (kernel_run_is_passing(run) &&
         !take_sample(&rivals, rival, test_case, quick, setup.cache, err)))
      return false;
  }
  if (!kernel_run_is_passing(run)) return true;
  *out = summarize(&own);
  if (is_running(rival)) out->rival_us = samples_median(kept(&rivals));
  return true;
}

bool measure_calls(Measurement *out, bool (*take)(GpuTiming *, void *, Error *), void *context,
                   Error *err) {
  SampleSeries series = {0};
  for (double deadline = clock_now() + SAMPLING_SECONDS; !has_enough(&series, false, deadline);) {
    series.latest = (GpuTiming){0};
    if (!take(&series.latest, context, err)) return false;
    add_latest(&series);
  }
  *out = summarize(&series);
  return true;
}
