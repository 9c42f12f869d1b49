#include "eval/device/cuda/steps.h"

#include "base/clock.h"
#include "eval/device/cuda/harness.h"
#include "eval/device/cuda/module.h"

// `*records` is how many kernels the step puts on the GPU, each of which the trace records.
static CUresult queue_step(size_t *records, Gpu *gpu, const RunRequest *request, const Step *step) {
  switch (step->kind) {
  case STEP_LAUNCH: *records = 1; return module_launch(gpu, request->module, &step->launch);
  case STEP_MEMSET: {
    const Allocation *memory = request->bindings[step->memset.binding].memory;
    MoveArguments arguments = {.to = memory->address, .size = memory->size};
    *records = 1;
    return harness_launch(gpu, HARNESS_CLEAR, memory->size / 16, &arguments);
  }
  }
  __builtin_unreachable();
}

// Decides whose failure `result` is. `step` is NULL if it could be any step's.
static bool attribute(Finding *finding, Gpu *gpu, const RunRequest *request, const Step *step,
                      CUresult result, Error *err) {
  Arena arena = {0};
  const DriverFault *blame = driver_blame(result);
  DriverFault hang = {result, VERDICT_TIMEOUT, true,
                      text_format(&arena, "did not end within %g s", request->seconds_limit)};
  DriverFault stack = {result, VERDICT_FAULT, false, "needs more local memory than the GPU has"};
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
    size_t records;
    CUresult result = queue_step(&records, gpu, request, step);
    if (result == CUDA_SUCCESS) result = gpu_wait(gpu, deadline);
    if (result != CUDA_SUCCESS) return attribute(finding, gpu, request, step, result, err);
  }
  return true;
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

// `*out` stays NULL if `*result` is a failure.
static bool capture(CUgraphExec *out, CUresult *result, Gpu *gpu, const TimedWork *work,
                    Error *err) {
  const DriverApi *api = &gpu->driver.api;
  // The relaxed mode lets a function's attributes be set on the way.
  if (!CALL(gpu, err, cuStreamBeginCapture, gpu->stream, CU_STREAM_CAPTURE_MODE_RELAXED))
    return false;
  *result = work->queue(work->context);
  CUgraph graph = NULL;
  CUresult ended = api->cuStreamEndCapture(gpu->stream, &graph);
  if (*result == CUDA_SUCCESS) {
    if (!gpu_check(gpu, ended, "cuStreamEndCapture", err)) return false;
    *result = api->cuGraphInstantiateWithFlags(out, graph, 0);
  }
  if (graph) api->cuGraphDestroy(graph);
  if (*result != CUDA_SUCCESS) *out = NULL;
  return true;
}

// The flush is still running while the host submits the graph.
static bool replay(Timeline *out, CUresult *result, Arena *arena, Gpu *gpu, const TimedWork *work,
                   CUgraphExec graph, Error *err) {
  if (!CALL(gpu, err, cuGraphUpload, graph, gpu->stream) || !steps_set_cache(gpu, work->cache, err))
    return false;
  *result = gpu->driver.api.cuGraphLaunch(graph, gpu->stream);
  if (*result == CUDA_SUCCESS) *result = gpu_wait(gpu, clock_now() + work->seconds_limit);
  if (*result != CUDA_SUCCESS) return true;
  if (!trace_take(out, arena, &gpu->trace, work->kernels ? 1 + *work->kernels : TRACE_ANY_NUMBER,
                  err))
    return false;
  if (!out->flaw && out->spans.count < 2) out->flaw = "a record was missing";
  if (!out->flaw) out->spans.items++, out->spans.count--; // the flush's
  return true;
}

bool time_as_graph(Timeline *out, CUresult *result, Arena *arena, Gpu *gpu, const TimedWork *work,
                   Error *err) {
  CUgraphExec graph = NULL;
  if (!capture(&graph, result, gpu, work, err)) return false;
  if (!graph) return true;
  bool ok = replay(out, result, arena, gpu, work, graph, err);
  const DriverFault *blame = driver_blame(*result);
  if (!gpu->device.lost && (*result == CUDA_SUCCESS || (blame && !blame->sticky)))
    gpu->driver.api.cuGraphExecDestroy(graph);
  return ok;
}

typedef struct {
  Arena *arena;
  Gpu *gpu;
  const RunRequest *request;
  const Step *refused;
  VEC(size_t) owners; // for each kernel, the index of its step
} QueuedSteps;

static CUresult queue_steps(void *context) {
  QueuedSteps *queued = context;
  for (size_t i = 0; i < queued->request->step_count; i++) {
    size_t records;
    CUresult result =
        queue_step(&records, queued->gpu, queued->request, &queued->request->steps[i]);
    if (result != CUDA_SUCCESS) return queued->refused = &queued->request->steps[i], result;
    while (records--) PUSH(queued->arena, queued->owners, i);
  }
  return CUDA_SUCCESS;
}

bool steps_time(Timeline *out, Finding *finding, Arena *arena, Gpu *gpu, const RunRequest *request,
                CacheState cache, Error *err) {
  QueuedSteps queued = {arena, gpu, request,
                        .refused = request->step_count == 1 ? request->steps : NULL};
  TimedWork work = {queue_steps, &queued, &queued.owners.count, cache, request->seconds_limit};
  CUresult result;
  if (!time_as_graph(out, &result, arena, gpu, &work, err)) return false;
  if (result != CUDA_SUCCESS) return attribute(finding, gpu, request, queued.refused, result, err);
  for (size_t i = 0; !out->flaw && i < out->spans.count; i++)
    out->spans.items[i].step = queued.owners.items[i];
  return true;
}
