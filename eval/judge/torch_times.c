#include "eval/judge/torch_times.h"

#include <string.h>

#include "base/unicode.h"
#include "eval/judge/budgets.h"
#include "eval/judge/script.h"

enum { POISON = 0xFF, REASON_BYTES = 400 };

typedef struct {
  KernelRun trial;
  Baseline way;
  bool waits; // for the GPU, so that it is not timed as a graph
} Timer;

static const cJSON *call(GpuTiming *conditions, const Timer *timer, const char *function,
                         Error *err) {
  const Script *script = timer->trial.program->script;
  PythonCall call = {function, .file = script->file, .seconds = SECONDS_FOR_PROBLEM};
  return interpreter_call(conditions, timer->trial.arena, script->interpreter, &call, err);
}

static bool take_sample(RunResult *out, void *timer, Error *err) {
  *out = (RunResult){0};
  GpuTiming conditions = {0};
  const cJSON *time = call(&conditions, timer, "timing.sample", err);
  out->clock_mhz = conditions.clock_mhz;
  out->disturbance = conditions.disturbance;
  out->time_us = cJSON_GetNumberValue(time);
  return time && (out->time_us > 0 || FAIL(err, ERROR_INPUT, "a record had no time in it"));
}

// Leaves what a timed run gives on the stage.
static bool prepare(Timer *timer, const TestCase *test_case, Error *err) {
  Oracle *oracle = timer->trial.oracle;
  DeviceTensors *stage = &oracle->stage;
  Arena arena = {0};
  SharedTensors sheet;
  const cJSON *result = NULL;
  if (device_tensors_reset(stage, &test_case->draw, err) &&
      script_load(&sheet, &arena, &oracle->baseline, &stage->scope, stage->bindings, POISON, err)) {
    cJSON_AddBoolToObject(sheet.request, "compiled", timer->way == BASELINE_COMPILED);
    cJSON_AddBoolToObject(sheet.request, "warm_cache", oracle->warm_cache);
    result = script_call(&sheet, "timing.prepare", &stage->scope, err);
  }
  timer->waits |= !json_is_true(result, "graph");
  bool ok = result && script_store(&sheet, &oracle->baseline, stage->bindings, err);
  arena_free(&arena);
  return ok;
}

static bool time_workload(double *out, Timer *timer, const Workload *workload, Error *err) {
  KernelRun *trial = &timer->trial;
  TestCase *test_case = oracle_round(trial->oracle, workload, DISTRIBUTION_NORMAL, 0);
  Timing timing = {0};
  bool ok = oracle_answer(trial->oracle, test_case, err) && prepare(timer, test_case, err) &&
            kernel_run_compare(trial, test_case, err) &&
            (kernel_run_is_open(trial) || FAIL(err, ERROR_INPUT, "%s", trial->finding->message)) &&
            kernel_run_measure_by(&timing, trial, workload, take_sample, timer, err);
  Error ignored;
  call(NULL, timer, "timing.finish", &ignored);
  *out = timing.run.time_us;
  if (timing.doubt)
    PUSH(trial->arena, *trial->warnings,
         text_format(trial->arena, "for %s %s", baseline_title(timer->way), timing.doubt));
  return ok;
}

// Whatever PyTorch fails at only costs its time: the kernel can be judged without.
static bool time_way(double *times, Texts *warnings, Arena *arena, Oracle *oracle, Baseline way,
                     Error *err) {
  const Problem *problem = oracle->problem;
  Finding finding = {0};
  Timer timer = {{arena, oracle, &oracle->baseline, &finding, warnings, .runs = 1}, .way = way};
  for (size_t i = 0; i < problem->workloads.count; i++) {
    if (time_workload(&times[i], &timer, &problem->workloads.items[i], err)) continue;
    memset(times, 0, problem->workloads.count * sizeof *times);
    PUSH(arena, *warnings,
         text_format(arena, "%s has no time, so %s: %s", baseline_title(way),
                     way == BASELINE_EAGER ? "there is no speedup"
                                           : "the speedup is against eager PyTorch",
                     unicode_truncate(arena, err->message, REASON_BYTES)));
    return !oracle->device->lost;
  }
  if (timer.waits)
    PUSH(arena, *warnings,
         text_format(arena, "%s cannot run as a CUDA graph, so its time leaves out every gap",
                     baseline_title(way)));
  return true;
}

bool torch_times(TorchTimes *out, Texts *warnings, Arena *arena, Oracle *oracle, Error *err) {
  size_t count = oracle->problem->workloads.count;
  *out = (TorchTimes){NEW(arena, double, count), NEW(arena, double, count)};
  const Script *script = oracle->baseline.script;
  if (!script || oracle_is_simulated(oracle)) return true;
  if (*script->interpreter->no_gpu) {
    PUSH(arena, *warnings,
         text_format(arena, "PyTorch ran on the CPU, so there is no speedup. It cannot use %s: %s",
                     oracle->device->info.id, script->interpreter->no_gpu));
    return true;
  }
  return time_way(out->eager_us, warnings, arena, oracle, BASELINE_EAGER, err) &&
         (!out->eager_us[0] ||
          time_way(out->compiled_us, warnings, arena, oracle, BASELINE_COMPILED, err));
}
