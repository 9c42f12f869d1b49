#include "eval/device/cuda/steps.h"

#include "base/clock.h"
#include "eval/device/cuda/harness.h"
#include "eval/device/cuda/module.h"

// Each step is exactly one kernel.
static CUresult queue_step(Gpu *gpu, const RunRequest *request, const Step *step) {
  if (step->kind == STEP_LAUNCH) return module_launch_step(gpu, request->module, step);
  const Allocation *memory = request->bindings[step->binding].memory;
  MoveArguments arguments = {.to = memory->address, .size = memory->size};
  return harness_launch(gpu, HARNESS_CLEAR, memory->size / 16, &arguments);
}

// Decides whose failure `result` is. `step` is NULL if it could be any step's.
static bool attribute(Finding *finding, Gpu *gpu, const RunRequest *request, const Step *step,
                      CUresult result, Error *err) {
  Arena arena = {0};
  const Blame *blame = driver_blame(result);
  Blame hang = {result, VERDICT_TIMEOUT, true,
                text_format(&arena, "did not end within %g s", request->seconds_limit)};
  Blame stack = {result, VERDICT_FAULT, false, "needs more local memory than the GPU has"};
  if (result == CUDA_ERROR_NOT_READY) blame = &hang;
  if (result == CUDA_ERROR_OUT_OF_MEMORY && module_has_large_stack(request->module)) blame = &stack;
  if (blame) {
    module_blame(finding, request->module, step, blame);
    gpu->device.lost |= blame->sticky;
  }
  arena_free(&arena);
  return blame || gpu_check(gpu, result, "a launch", err);
}

bool steps_run(Finding *finding, Gpu *gpu, const RunRequest *request, Error *err) {
  if (!gpu_finish(gpu, err)) return false;
  double deadline = clock_now() + request->seconds_limit;
  for (size_t i = 0; i < request->step_count; i++) {
    const Step *step = &request->steps[i];
    CUresult result = queue_step(gpu, request, step);
    if (result == CUDA_SUCCESS) result = gpu_wait(gpu, deadline);
    if (result != CUDA_SUCCESS) return attribute(finding, gpu, request, step, result, err);
  }
  return true;
}

// `*out` stays NULL if a launch is refused.
static bool record(CUgraphExec *out, Finding *finding, Gpu *gpu, const RunRequest *request,
                   Error *err) {
  const DriverApi *api = &gpu->driver.api;
  // The relaxed mode lets a function's attributes be set on the way.
  if (!CALL(gpu, err, cuStreamBeginCapture, gpu->stream, CU_STREAM_CAPTURE_MODE_RELAXED))
    return false;
  const Step *step = NULL;
  CUresult result = CUDA_SUCCESS;
  for (size_t i = 0; i < request->step_count && result == CUDA_SUCCESS; i++)
    result = queue_step(gpu, request, step = &request->steps[i]);
  CUgraph graph = NULL;
  CUresult ended = api->cuStreamEndCapture(gpu->stream, &graph);
  if (result == CUDA_SUCCESS) {
    if (!gpu_check(gpu, ended, "cuStreamEndCapture", err)) return false;
    step = NULL;
    result = api->cuGraphInstantiateWithFlags(out, graph, 0);
  }
  if (graph) api->cuGraphDestroy(graph);
  if (result == CUDA_SUCCESS) return true;
  *out = NULL;
  return attribute(finding, gpu, request, step, result, err);
}

static bool sweep(Gpu *gpu, size_t size, Error *err) {
  CUdeviceptr workspace = gpu->workspace->data.address;
  MoveArguments arguments = {.to = workspace, .from = workspace, .size = size};
  return harness_queue(gpu, HARNESS_SWEEP, size / 16, &arguments, err);
}

// Writing displaces every line. Reading then displaces those dirty lines, whose write-back the
// next kernel would pay for.
bool steps_set_cache(Gpu *gpu, CacheState cache, Error *err) {
  enum { FIRST_ARCH_WITH_PERSISTENCE = 80 };
  if (!gpu_finish(gpu, err)) return false;
  if (gpu->device.info.chip.arch >= FIRST_ARCH_WITH_PERSISTENCE) {
    CUresult result = gpu->driver.api.cuCtxResetPersistingL2Cache();
    // MIG and MPS have no persisting lines.
    bool none = result == CUDA_ERROR_NOT_SUPPORTED || result == CUDA_ERROR_UNSUPPORTED_LIMIT;
    if (!none && !gpu_check(gpu, result, "cuCtxResetPersistingL2Cache", err)) return false;
  }
  if (!trace_discard(&gpu->trace, err)) return false;
  // Poisoning the outputs and summing the inputs has just brought them into the L2.
  if (cache == CACHE_WARM) return sweep(gpu, 0, err);
  const Allocation *workspace = &gpu->workspace->data;
  return memory_set(gpu, workspace->address, 0, workspace->size, err) &&
         sweep(gpu, workspace->size, err);
}

// The flush is still running while the host submits the graph.
static bool replay(Timeline *out, Finding *finding, Arena *arena, Gpu *gpu,
                   const RunRequest *request, CacheState cache, CUgraphExec graph, Error *err) {
  if (!CALL(gpu, err, cuGraphUpload, graph, gpu->stream) || !steps_set_cache(gpu, cache, err))
    return false;
  CUresult result = gpu->driver.api.cuGraphLaunch(graph, gpu->stream);
  if (result == CUDA_SUCCESS) result = gpu_wait(gpu, clock_now() + request->seconds_limit);
  const Step *culprit = request->step_count == 1 ? request->steps : NULL;
  if (result != CUDA_SUCCESS) return attribute(finding, gpu, request, culprit, result, err);
  if (!trace_take(out, arena, &gpu->trace, 1 + request->step_count, err)) return false;
  if (!out->flaw) out->spans.items++, out->spans.count--; // the flush's
  return true;
}

bool steps_time(Timeline *out, Finding *finding, Arena *arena, Gpu *gpu, const RunRequest *request,
                CacheState cache, Error *err) {
  CUgraphExec graph = NULL;
  if (!record(&graph, finding, gpu, request, err)) return false;
  if (!graph) return true;
  bool ok = replay(out, finding, arena, gpu, request, cache, graph, err);
  if (!gpu->device.lost) gpu->driver.api.cuGraphExecDestroy(graph);
  return ok;
}
