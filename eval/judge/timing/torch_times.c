#include "eval/judge/timing/torch_times.h"

#include <string.h>

#include "base/unicode.h"

enum { REASON_BYTES = 400 };

typedef struct {
  KernelRun run;
  const ProblemFile *file;
  CacheState cache;
  Baseline way;
  bool waits; // for the GPU, so that it is not timed as a graph
} TorchTimer;

static const cJSON *call(GpuTiming *conditions, const TorchTimer *timer, const char *function,
                         Error *err) {
  const Script *script = timer->file->script;
  PythonCall call = {function, .file = script->file, .seconds = SECONDS_FOR_PROBLEM};
  return interpreter_call(conditions, timer->run.arena, script->interpreter, &call, err);
}

static bool take_sample(GpuTiming *out, void *timer, Error *err) {
  const cJSON *time = call(out, timer, "timing.sample", err);
  out->time_us = cJSON_GetNumberValue(time);
  return time && (out->time_us > 0 || FAIL(err, ERROR_INPUT, "a record had no time in it"));
}

// Leaves what a timed run gives in the run's buffers.
static bool prepare(TorchTimer *timer, const TestCase *test_case, Error *err) {
  DeviceTensors *tensors = timer->run.tensors;
  Arena arena = {0};
  SharedTensors shared;
  const cJSON *result = NULL;
  if (device_tensors_set(tensors, &test_case->spec, err) &&
      script_load(&shared, &arena, timer->file, &tensors->scope, tensors->bindings, err)) {
    cJSON_AddBoolToObject(shared.request, "compiled", timer->way == BASELINE_COMPILED);
    cJSON_AddBoolToObject(shared.request, "warm_cache", timer->cache == CACHE_WARM);
    result = script_call(timer->file, &shared, "timing.prepare", &tensors->scope, err);
  }
  timer->waits |= !json_is_true(result, "graph");
  bool ok = result && script_store(&shared, timer->file, tensors->bindings, err);
  arena_free(&arena);
  return ok;
}

static bool time_one(double *out, TorchTimer *timer, const Workload *workload, Error *err) {
  KernelRun *run = &timer->run;
  TestCase *test_case = test_suite_case(run->suite, workload, DISTRIBUTION_NORMAL, 0);
  Measurement measurement = {0};
  bool ok = test_case_prepare(run->suite, test_case, err) && prepare(timer, test_case, err) &&
            kernel_run_compare(NULL, run, test_case, err) &&
            (kernel_run_is_passing(run) || FAIL(err, ERROR_INPUT, "%s", run->finding->message)) &&
            measure_calls(&measurement, take_sample, timer, err);
  Error ignored;
  call(NULL, timer, "timing.finish", &ignored);
  *out = measurement.time_us;
  if (measurement.disturbance)
    PUSH(run->arena, *run->warnings,
         text_format(run->arena, "for %s %s", baseline_title(timer->way),
                     measurement_warning(run->arena, &measurement, run->suite->problem, workload)));
  return ok;
}

// Whatever PyTorch fails at only costs its time: the kernel can be judged without.
static bool time_way(double *times, TorchTimer timer, Baseline way, Error *err) {
  KernelRun *run = &timer.run;
  const Problem *problem = run->suite->problem;
  timer.way = way;
  for (size_t i = 0; i < problem->workloads.count; i++) {
    if (time_one(&times[i], &timer, &problem->workloads.items[i], err)) continue;
    memset(times, 0, problem->workloads.count * sizeof *times);
    PUSH(run->arena, *run->warnings,
         text_format(run->arena, "%s has no time, so %s: %s", baseline_title(way),
                     way == BASELINE_EAGER ? "there is no speedup"
                                           : "the speedup is against eager PyTorch",
                     unicode_truncate(run->arena, err->message, REASON_BYTES)));
    return !run->suite->device->lost;
  }
  if (timer.waits)
    PUSH(run->arena, *run->warnings,
         text_format(run->arena, "%s cannot run as a CUDA graph, so its time leaves out every gap",
                     baseline_title(way)));
  return true;
}

bool torch_times(TorchTimes *out, Texts *warnings, Arena *arena, TestSuite *suite,
                 const ProblemFile *baseline, CacheState cache, Error *err) {
  size_t count = suite->problem->workloads.count;
  *out = (TorchTimes){NEW(arena, double, count), NEW(arena, double, count)};
  const Script *script = baseline->script;
  if (!script || suite->device->sim) return true;
  if (*script->interpreter->no_gpu) {
    PUSH(arena, *warnings,
         text_format(arena, "PyTorch ran on the CPU, so there is no speedup. It cannot use %s: %s",
                     suite->device->info.id, script->interpreter->no_gpu));
    return true;
  }
  TorchTimer timer = {kernel_run_begin(arena, suite, baseline->source.name, NULL), baseline,
                      .cache = cache};
  timer.run.warnings = warnings;
  return time_way(out->eager_us, timer, BASELINE_EAGER, err) &&
         (!out->eager_us[0] || time_way(out->compiled_us, timer, BASELINE_COMPILED, err));
}
