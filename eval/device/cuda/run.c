#include "eval/device/cuda/run.h"

#include "eval/device/cuda/guard.h"
#include "eval/device/cuda/profiler.h"
#include "eval/device/cuda/steps.h"

enum { MEASUREMENT_ATTEMPTS = 3, LONGEST_PROFILED_US = 1000 * 1000 };

// A run in progress. It may take several attempts, each from the same inputs.
typedef struct {
  Gpu *gpu;
  const RunRequest *request;
  RunResult *result;
  Arena *arena; // the result's
  Arena scratch;
  Memory **originals; // for each binding that is updated in place, a hidden copy
  size_t longest_step;
} Run;

static bool is_clean(const Run *run) {
  return run->result->finding.verdict == VERDICT_OK;
}

static bool keep_originals(Run *run, Error *err) {
  for (size_t i = 0; i < run->request->binding_count; i++) {
    const Binding *binding = &run->request->bindings[i];
    if (binding->access != ACCESS_INOUT) continue;
    run->originals[i] = memory_create(run->gpu, binding->memory->size, err);
    if (!run->originals[i] ||
        !memory_copy(run->gpu, run->originals[i], (Memory *)binding->memory, err))
      return false;
  }
  return true;
}

static bool restore_originals(Run *run, Error *err) {
  for (size_t i = 0; i < run->request->binding_count; i++) {
    Memory *memory = (Memory *)run->request->bindings[i].memory;
    if (run->originals[i] && !memory_copy(run->gpu, memory, run->originals[i], err)) return false;
  }
  return true;
}

static bool inspect(Run *run, const Guard *guard, Error *err) {
  return run->gpu->device.lost ||
         guard_inspect(&run->result->finding, &run->scratch, run->gpu, run->request, guard, err);
}

static bool check(Run *run, Error *err) {
  Gpu *gpu = run->gpu;
  Guard guard;
  return guard_arm(&guard, &run->scratch, gpu, run->request, err) &&
         steps_run(&run->result->finding, gpu, run->request, err) && inspect(run, &guard, err) &&
         (gpu->device.lost || trace_discard(&gpu->trace, err));
}

static bool time_once(Timeline *out, Run *run, Error *err) {
  Gpu *gpu = run->gpu;
  Guard guard;
  if (!guard_arm(&guard, &run->scratch, gpu, run->request, err)) return false;
  unsigned clock_mhz = monitor_clock_mhz(&gpu->monitor);
  if (!steps_time(out, &run->result->finding, &run->scratch, gpu, run->request, err)) return false;
  run->result->clock_mhz = clock_mhz;
  if (is_clean(run))
    run->result->disturbance = monitor_disturbance(&gpu->monitor, clock_mhz, gpu->device.has_guest);
  return inspect(run, &guard, err);
}

static void add_share(Run *run, int line, double share) {
  HotLines *launches = &run->result->launches;
  size_t i = 0;
  while (i < launches->count && launches->items[i].line != line) i++;
  if (i == launches->count) PUSH(run->arena, *launches, (HotLine){line, 0});
  launches->items[i].share += share;
}

static void take_time(Run *run, const Timeline *timeline) {
  const Span *spans = timeline->spans.items;
  double busy_us = 0;
  for (size_t i = 0; i < timeline->spans.count; i++) {
    busy_us += span_us(spans[i]);
    if (span_us(spans[i]) > span_us(spans[run->longest_step])) run->longest_step = i;
  }
  for (size_t i = 0; i < timeline->spans.count; i++)
    add_share(run, run->request->steps[i].line, span_us(spans[i]) / busy_us);
  run->result->time_us = timeline_us(timeline);
}

static bool measure(Run *run, Error *err) {
  if (!keep_originals(run, err)) return false;
  Timeline timeline = {0};
  for (int i = 0; i < MEASUREMENT_ATTEMPTS; i++) {
    if ((i && !restore_originals(run, err)) || !time_once(&timeline, run, err)) return false;
    if (!is_clean(run)) return true;
    if (timeline.flaw) continue;
    take_time(run, &timeline);
    return true;
  }
  run->gpu->device.lost = true; // a new process gets a new CUPTI
  return FAIL(err, ERROR_ENVIRONMENT, "%s: CUPTI failed to time %d runs in a row: %s",
              run->gpu->device.info.id, MEASUREMENT_ATTEMPTS, timeline.flaw);
}

// They have just passed, so a finding here is put down to the profiler.
static bool rerun_steps(Run *run, size_t first, size_t count, Error *err) {
  RunRequest part = *run->request;
  part.steps += first;
  part.step_count = count;
  Finding finding = {0};
  return steps_run(&finding, run->gpu, &part, err) &&
         (finding.verdict == VERDICT_OK || FAIL(err, ERROR_ENVIRONMENT, "%s", finding.message));
}

static bool count_step(Run *run, Profiler *profiler, size_t step, Error *err) {
  for (bool done = false; !done;) {
    Guard guard;
    if (!restore_originals(run, err) ||
        !guard_arm(&guard, &run->scratch, run->gpu, run->request, err) ||
        !steps_set_cache(run->gpu, run->request->warm_cache, err) ||
        !rerun_steps(run, 0, step, err) || !profiler_begin_pass(profiler, err) ||
        !rerun_steps(run, step, 1, err) || !profiler_end_pass(&done, profiler, err))
      return false;
  }
  run->result->profile.line = run->request->steps[step].line;
  return profiler_read(&run->result->profile, profiler, err);
}

// Counters are a bonus: whatever goes wrong with them, the run keeps its verdict and its time.
static bool profile(Run *run, Error *err) {
  Gpu *gpu = run->gpu;
  Error why;
  if (run->result->time_us > LONGEST_PROFILED_US) {
    run->result->no_profile = "the run is too long to repeat for each group of them";
    return true;
  }
  if (!trace_enable(&gpu->trace, false, err)) return false;
  Profiler *profiler = profiler_open(&run->scratch, &gpu->trace, gpu->context, gpu->handle, &why);
  if (!profiler || !count_step(run, profiler, run->longest_step, &why)) {
    run->result->no_profile = text_copy(run->arena, why.message);
    gpu->device.lost |= profiler != NULL; // it may have stopped in the middle of a pass
  }
  if (gpu->device.lost) return true;
  profiler_close(profiler);
  gpu->device.lost = !trace_enable(&gpu->trace, true, &why);
  return true;
}

bool gpu_run(RunResult *out, Arena *arena, Gpu *gpu, const RunRequest *request, Error *err) {
  *out = (RunResult){0};
  if (request->mode == RUN_SAMPLE || request->mode == RUN_PROBE)
    return FAIL(err, ERROR_ENVIRONMENT, "only the simulator runs part of a grid");
  Run run = {.gpu = gpu, .request = request, .result = out, .arena = arena};
  run.originals = NEW(&run.scratch, Memory *, request->binding_count);
  bool timed = request->mode != RUN_CHECK && request->step_count;
  bool ok = timed ? measure(&run, err) : check(&run, err);
  if (ok && timed && request->mode == RUN_PROFILE && is_clean(&run)) ok = profile(&run, err);
  for (size_t i = 0; i < request->binding_count; i++) memory_destroy(gpu, run.originals[i]);
  arena_free(&run.scratch);
  return ok;
}
