// One run of a program: its scratch buffers, its plan, and the device.
#include <math.h>

#include "eval/judge/budgets.h"
#include "eval/judge/device_tensors.h"
#include "eval/judge/script.h"

typedef struct {
  Device *device;
  Allocation *memory;
} Lease;

static void release(void *object) {
  Lease *lease = object;
  lease->device->ops->release(lease->device, lease->memory);
}

Allocation *allocate_in(Arena *arena, Device *device, size_t size, Error *err) {
  Lease lease = {device, device->ops->allocate(device, size, err)};
  if (lease.memory) arena_defer(arena, release, arena_copy(arena, &lease, sizeof lease));
  return lease.memory;
}

// Fills in the bindings of the scratch buffers.
static bool add_scratch(Binding *out, Arena *arena, const Loaded *variant, const Scope *numbers,
                        Error *err) {
  Scope scope = plan_scope(arena, variant, numbers);
  double room = variant->device->info.chip.memory_bytes / 2;
  for (size_t i = 0; i < variant->kernel->scratch.count; i++) {
    const Tensor *tensor = &variant->kernel->scratch.items[i];
    Layout layout;
    if (!tensor_layout(&layout, tensor, &scope, err)) return false;
    size_t size = layout.span * dtype_info(tensor->dtype)->size;
    room -= (double)size;
    if (room < 0 && tensor->shape.count)
      return FAIL_EXPR(err, tensor->shape.items[0],
                       "the scratch buffers take more than half of the device's memory");
    out[i] = (Binding){tensor->name, tensor->dtype, ACCESS_SCRATCH,
                       allocate_in(arena, variant->device, size, err)};
    if (!out[i].memory) return false;
  }
  return true;
}

static bool prepare(RunRequest *request, Arena *arena, const Program *program, const Scope *scope,
                    const Binding *tensors, Error *err) {
  const Loaded *variant;
  size_t count = program->kernel->problem->tensors.count;
  request->binding_count = count + program->kernel->scratch.count;
  Binding *bindings = NEW(arena, Binding, request->binding_count);
  for (size_t i = 0; i < count; i++) bindings[i] = tensors[i];
  Steps steps;
  if (!program_select(&variant, program, scope, err) ||
      !add_scratch(bindings + count, arena, variant, scope, err) ||
      !plan_steps(&steps, arena, variant, scope, bindings, err))
    return false;
  request->module = variant->module;
  request->bindings = bindings;
  request->steps = steps.items;
  request->step_count = steps.count;
  return true;
}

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
  bool ok = prepare(&steps, &scratch, program, scope, bindings, err)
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

static double volume(Dim3 size) {
  return (double)size.x * size.y * size.z;
}

bool program_route(Route *out, Arena *arena, const Program *program, const Scope *scope,
                   Error *err) {
  const Kernel *kernel = program->kernel;
  size_t count = kernel->problem->tensors.count;
  Binding *bindings = NEW(arena, Binding, count + kernel->scratch.count);
  Allocation *nowhere = NEW(arena, Allocation, 1);
  nowhere->size = SIZE_MAX;
  for (size_t i = 0; i < count + kernel->scratch.count; i++) {
    const Tensor *tensor =
        i < count ? &kernel->problem->tensors.items[i] : &kernel->scratch.items[i - count];
    bindings[i] = (Binding){tensor->name, tensor->dtype, .memory = nowhere};
  }
  *out = (Route){0};
  if (!program_select(&out->variant, program, scope, err) ||
      !plan_steps(&out->steps, arena, out->variant, scope, bindings, err))
    return false;
  for (size_t i = 0; i < out->steps.count; i++) {
    const Step *step = &out->steps.items[i];
    if (step->kind != STEP_LAUNCH) continue;
    out->launches++;
    out->warps += volume(step->launch.grid) * ceil(volume(step->launch.block) / 32);
  }
  return true;
}
