#include "eval/judge/timing/torch_times.h"

#include <string.h>

#include "base/unicode.h"
#include "eval/estimate/torch_time.h"
#include "eval/problem/shape.h"

enum { REASON_BYTES = 400 };

typedef struct {
  KernelRun run;
  const ProblemFile *file;
  CacheState cache;
  Baseline way;
  Tf32 tf32;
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
  SCOPED Arena arena = {0};
  SharedTensors shared;
  const cJSON *result = NULL;
  if (device_tensors_set(tensors, &test_case->spec, err) &&
      script_load(&shared, &arena, timer->file, &tensors->scope, tensors->bindings, err)) {
    cJSON_AddBoolToObject(shared.request, "compiled", timer->way == BASELINE_COMPILED);
    cJSON_AddBoolToObject(shared.request, "warm_cache", timer->cache == CACHE_WARM);
    cJSON_AddNumberToObject(shared.request, "tf32", timer->tf32);
    result = script_call(timer->file, &shared, "timing.prepare", &tensors->scope, err);
  }
  timer->waits |= !json_is_true(result, "graph");
  return result && script_store(&shared, timer->file, tensors->bindings, err);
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

// A tolerance of the problem's own, or an output of integers, may leave no room for TF32.
static bool time_within_tolerance(double *out, TorchTimer *timer, const Workload *workload,
                                  Error *err) {
  KernelRun *run = &timer->run;
  if (time_one(out, timer, workload, err)) return true;
  if (!timer->tf32 || kernel_run_is_passing(run)) return false;
  timer->tf32 = TF32_NONE;
  *run->finding = (Finding){0};
  if (!time_one(out, timer, workload, err)) return false;
  PUSH(run->arena, *run->warnings,
       text_format(run->arena, "%s misses the tolerance with TF32, so it is timed without",
                   baseline_title(timer->way)));
  return true;
}

// Whatever PyTorch fails at only costs its time: the kernel can be judged without.
static bool time_way(double *times, TorchTimer timer, Baseline way, Error *err) {
  KernelRun *run = &timer.run;
  const Problem *problem = run->suite->problem;
  timer.way = way;
  for (size_t i = 0; i < problem->workloads.count; i++) {
    if (time_within_tolerance(&times[i], &timer, &problem->workloads.items[i], err)) continue;
    memset(times, 0, problem->workloads.count * sizeof *times);
    PUSH(run->arena, *run->warnings,
         text_format(run->arena, "%s has no time, so %s: %s", baseline_title(way),
                     way == BASELINE_EAGER
                         ? "there is no speedup"
                         : "the speedup is over eager PyTorch alone, which may be slower",
                     unicode_truncate(run->arena, err->message, REASON_BYTES)));
    return !run->suite->device->lost;
  }
  if (timer.waits)
    PUSH(run->arena, *run->warnings,
         text_format(run->arena, "%s cannot run as a CUDA graph, so its time leaves out every gap",
                     baseline_title(way)));
  return true;
}

// The meta device needs no inputs and does no arithmetic, but is slow to start, and of no use to
// code that looks at values.
static const cJSON *list_kernels(Arena *arena, TestSuite *suite, const ProblemFile *file,
                                 const Workload *workload, Error *err) {
  const InputSpec *spec = &test_suite_case(suite, workload, DISTRIBUTION_NORMAL, 0)->spec;
  DeviceTensors *tensors = &suite->tensors;
  Scope scope;
  Array *layouts;
  SharedTensors shared;
  const cJSON *found = NULL;
  if (!input_spec_scope(&scope, arena, suite->problem, spec, err) ||
      !script_layouts(&layouts, arena, file->script, &scope, err))
    return NULL;
  if (script_cost(file, layouts, &scope) > BUDGET_SMALL_REFERENCE &&
      shared_tensors_open(&shared, arena, file->script, &scope, layouts, 0, err))
    found = script_call(file, &shared, "roles.launches", &scope, err);
  if (!found && device_tensors_set(tensors, spec, err) &&
      script_load(&shared, arena, file, &scope, tensors->bindings, err))
    found = script_call(file, &shared, "roles.launches", &scope, err);
  return found;
}

static bool model_times(TorchTimes *out, TestSuite *suite, const ProblemFile *file, Error *err) {
  const Problem *problem = suite->problem;
  const Chip *chip = &suite->device->info.chip;
  TorchConstants constants = torch_constants();
  bool ok = true;
  for (size_t i = 0; ok && i < problem->workloads.count; i++) {
    Arena arena = {0};
    const cJSON *found = list_kernels(&arena, suite, file, &problem->workloads.items[i], err);
    out->eager_us[i] = torch_us(json_get(found, "eager"), chip, problem->tf32, &constants);
    out->compiled_us[i] = torch_us(json_get(found, "compiled"), chip, problem->tf32, &constants);
    ok = found && (out->eager_us[i] > 0 || FAIL(err, ERROR_INPUT, "it launches nothing"));
    arena_free(&arena);
  }
  return ok;
}

bool torch_times(TorchTimes *out, Texts *warnings, Arena *arena, TestSuite *suite,
                 const ProblemFile *baseline, CacheState cache, Error *err) {
  size_t count = suite->problem->workloads.count;
  *out = (TorchTimes){NEW(arena, double, count), NEW(arena, double, count)};
  const Script *script = baseline->script;
  if (!script) return true;
  if (suite->device->sim) {
    if (model_times(out, suite, baseline, err)) return true;
    PUSH(arena, *warnings,
         text_format(arena, "PyTorch has no modelled time, so there is no speedup: %s",
                     unicode_truncate(arena, err->message, REASON_BYTES)));
    return err->kind == ERROR_INPUT;
  }
  if (*script->interpreter->no_gpu) {
    PUSH(arena, *warnings,
         text_format(arena, "PyTorch ran on the CPU, so there is no speedup. It cannot use %s: %s",
                     suite->device->info.id, script->interpreter->no_gpu));
    return true;
  }
  TorchTimer timer = {kernel_run_begin(arena, suite, baseline->source.name, NULL), baseline,
                      .cache = cache, .tf32 = suite->problem->tf32};
  timer.run.warnings = warnings;
  return time_way(out->eager_us, timer, BASELINE_EAGER, err) &&
         (!out->eager_us[0] || time_way(out->compiled_us, timer, BASELINE_COMPILED, err));
}
