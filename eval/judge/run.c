// One run of a program: its scratch buffers, its plan, and the device.
#include <math.h>

#include "eval/judge/budgets.h"
#include "eval/judge/device_tensors.h"
#include "eval/judge/script.h"

static bool run_on_gpu(RunResult *out, Arena *arena, Device *device, const RunRequest *request,
                       const RunOptions *options, Error *err) {
  if (options->mode == RUN_CHECK) return device->ops->run(&out->finding, device, request, err);
  GpuProfile run = {0};
  CacheState cache = options->warm_cache ? CACHE_WARM : CACHE_COLD;
  bool ok = options->mode == RUN_TIME
                ? device->gpu->time(&run.timing, arena, device, request, cache, err)
                : device->gpu->profile(&run, arena, device, request, cache, err);
  *out = (RunResult){run.timing.finding,
                     .time_us = run.timing.time_us,
                     .launches = run.timing.launches,
                     .clock_mhz = run.timing.clock_mhz,
                     .disturbance = run.timing.disturbance,
                     .profile = run.metrics,
                     .no_profile = run.no_metrics};
  return ok;
}

static bool run_on_simulator(RunResult *out, Arena *arena, Device *device, RunRequest *request,
                             const RunOptions *o) {
  SimResult run;
  SampledElements spots = {0};
  uint64_t limit = o->warp_instruction_limit, budget = o->warp_instruction_budget;
  request->seconds_limit = INFINITY;
  if (o->mode == RUN_SAMPLE) {
    device->sim->estimate(&run, arena, device, request,
                          (SampledRun){o->seed, limit, o->aim, o->sparse_outputs, &spots});
  } else if (o->mode == RUN_PROBE) {
    for (size_t i = 0; i < o->spots.count; i++) PUSH(arena, spots, o->spots.items[i]);
    device->sim->compute_elements(&run, spots, device, request, limit);
  } else if (o->mode == RUN_TIME || o->trusted) {
    device->sim->run_full(&run, arena, device, request,
                          (FullRun){.untimed = o->mode != RUN_TIME, .budget = budget});
  } else {
    device->sim->check(&run, device, request, (CheckedRun){budget, limit, o->backward});
  }
  *out = (RunResult){run.finding,
                     run.cut_short && budget,
                     run.time_us,
                     .counters = run.counters,
                     .bottleneck = run.bottleneck,
                     .occupancy = run.occupancy,
                     .hot_lines = run.hot_lines,
                     .spots = spots};
  if (run.cut_short && !budget) finding_set(&out->finding, VERDICT_TIMEOUT, "far too much work");
  return true;
}

static bool run_on(RunResult *out, Arena *arena, Device *device, RunRequest *request,
                   const RunOptions *options, Error *err) {
  return device->sim ? run_on_simulator(out, arena, device, request, options)
                     : run_on_gpu(out, arena, device, request, options, err);
}

bool run_program(RunResult *out, Arena *arena, const Program *program, const Scope *scope,
                 const Binding *bindings, RunOptions request, Error *err) {
  *out = (RunResult){0};
  if (program->script) return script_run(out, arena, program, scope, bindings, &request, err);
  Device *device = program->device;
  Arena scratch = {0};
  RunRequest steps = {.poison = request.poison, .seconds_limit = request.seconds_limit};
  bool ok = program_prepare(&steps, &scratch, program, scope, bindings, err)
                ? run_on(out, arena, device, &steps, &request, err)
                : blame_directives(&out->finding, err);
  arena_free(&scratch);
  return ok;
}

bool run_trusted(RunResult *out, Arena *arena, const Program *program, const Scope *scope,
                 const Binding *bindings, Error *err) {
  RunOptions request = {.mode = RUN_CHECK,
                        .warp_instruction_limit = LIMIT_WORKLOAD,
                        .seconds_limit = SECONDS_FOR_PROBLEM};
  if (!run_program(out, arena, program, scope, bindings, request, err)) return false;
  return out->finding.verdict == VERDICT_OK ||
         FAIL(err, ERROR_INPUT, "the problem is broken (%s): %s",
              verdict_name(out->finding.verdict), out->finding.message);
}
