#include "eval/device/cuda/steps.h"

#include "base/clock.h"
#include "eval/device/cuda/harness.h"
#include "eval/device/cuda/module.h"

// No result of the driver's: the Vendor says what went wrong.
#define LIBRARY_FAILED ((CUresult)-1)

static CUresult queue_step(Gpu *gpu, const RunRequest *request, const Step *step) {
  switch (step->kind) {
  case STEP_LAUNCH: return module_launch(gpu, request->module, &step->launch);
  case STEP_MEMSET: {
    const Allocation *memory = request->bindings[step->memset.binding].memory;
    MoveArguments arguments = {.to = memory->address, .size = memory->size};
    return harness_launch(gpu, HARNESS_CLEAR, memory->size / 16, &arguments);
  }
  case STEP_LIBRARY:
    return vendor_queue(&gpu->vendor, step->library, gpu->stream) ? CUDA_SUCCESS : LIBRARY_FAILED;
  }
  __builtin_unreachable();
}

static bool attribute_to_library(Finding *finding, Gpu *gpu, const RunRequest *request,
                                 const Step *step, Error *err) {
  if (!gpu->vendor.refused) return FAIL(err, ERROR_ENVIRONMENT, "%s", gpu->vendor.message);
  finding_set(finding, VERDICT_MALFORMED, "%s:%d: the library has no kernel for this step: %s",
              module_binary(request->module)->name, step->line, gpu->vendor.message);
  return true;
}

// Decides whose failure `result` is. `step` is NULL if it could be any step's.
static bool attribute(Finding *finding, Gpu *gpu, const RunRequest *request, const Step *step,
                      CUresult result, Error *err) {
  if (result == LIBRARY_FAILED) return attribute_to_library(finding, gpu, request, step, err);
  SCOPED Arena arena = {0};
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

bool steps_count_kernels(size_t *kernels, Finding *finding, Gpu *gpu, const RunRequest *request,
                         Error *err) {
  bool ok = true;
  for (size_t i = 0; ok && i < request->step_count && finding->verdict == VERDICT_OK; i++) {
    kernels[i] = 1;
    if (request->steps[i].kind != STEP_LIBRARY) continue;
    RunRequest alone = *request;
    alone.steps += i;
    alone.step_count = 1;
    SCOPED Arena arena = {0};
    Timeline timeline = {0};
    ok = gpu_finish(gpu, err) && trace_discard(&gpu->trace, err) &&
         steps_run(finding, gpu, &alone, err) &&
         (gpu->device.lost ||
          trace_take(&timeline, &arena, &gpu->trace, TRACE_ANY_NUMBER, false, err));
    kernels[i] = MAX(timeline.spans.count, 1);
  }
  return ok;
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

// One timed run.
typedef struct {
  Gpu *gpu;
  const RunRequest *request;
  CacheState cache;
  CUresult result;
  const Step *refused; // whose fault a failure is, if that is known
  CUgraphExec graph;   // NULL if it could not be made
} GraphRun;

static bool capture(GraphRun *run, Error *err) {
  Gpu *gpu = run->gpu;
  const DriverApi *api = &gpu->driver.api;
  // The relaxed mode lets a function's attributes be set on the way.
  if (!CALL(gpu, err, cuStreamBeginCapture, gpu->stream, CU_STREAM_CAPTURE_MODE_RELAXED))
    return false;
  for (size_t i = 0; i < run->request->step_count && run->result == CUDA_SUCCESS; i++) {
    run->result = queue_step(gpu, run->request, &run->request->steps[i]);
    if (run->result != CUDA_SUCCESS) run->refused = &run->request->steps[i];
  }
  CUgraph graph = NULL;
  CUresult ended = api->cuStreamEndCapture(gpu->stream, &graph);
  if (run->result == CUDA_SUCCESS) {
    if (!gpu_check(gpu, ended, "cuStreamEndCapture", err)) return false;
    run->result = api->cuGraphInstantiateWithFlags(&run->graph, graph, 0);
  }
  if (graph) api->cuGraphDestroy(graph);
  if (run->result != CUDA_SUCCESS) run->graph = NULL;
  return true;
}

// The flush is still running while the host submits the graph.
static bool replay(Timeline *out, Arena *arena, GraphRun *run, const size_t *kernels, Error *err) {
  Gpu *gpu = run->gpu;
  if (!CALL(gpu, err, cuGraphUpload, run->graph, gpu->stream) ||
      !steps_set_cache(gpu, run->cache, err))
    return false;
  run->result = gpu->driver.api.cuGraphLaunch(run->graph, gpu->stream);
  if (run->result == CUDA_SUCCESS)
    run->result = gpu_wait(gpu, clock_now() + run->request->seconds_limit);
  if (run->result != CUDA_SUCCESS) return true;
  const RunRequest *request = run->request;
  size_t expected = 1, library = SIZE_MAX; // the flush is a kernel too
  for (size_t i = request->step_count; i-- > 0; expected += kernels[i])
    if (request->steps[i].kind == STEP_LIBRARY) library = i;
  if (!trace_take(out, arena, &gpu->trace, expected, library != SIZE_MAX, err)) return false;
  if (out->flaw) return true;
  // Within a graph, and only there, the driver may run a library's memset or memcpy as a kernel.
  size_t copies = out->spans.count - expected, step = 0, taken = 0;
  out->spans.items++;
  out->spans.count--;
  EACH (span, out->spans) {
    if (taken == kernels[step] && step + 1 < request->step_count) step++, taken = 0;
    if (request->steps[step].kind == STEP_LIBRARY) library = step;
    bool is_extra = copies && span->is_copy;
    span->step = is_extra ? library : step;
    copies -= is_extra;
    taken += !is_extra;
  }
  return true;
}

bool steps_time(Timeline *out, Finding *finding, Arena *arena, Gpu *gpu, const RunRequest *request,
                const size_t *kernels, CacheState cache, Error *err) {
  GraphRun run = {gpu, request, cache, .refused = request->step_count == 1 ? request->steps : NULL};
  bool ok = capture(&run, err) && (!run.graph || replay(out, arena, &run, kernels, err));
  const DriverFault *blame = driver_blame(run.result);
  if (run.graph && !gpu->device.lost && (run.result == CUDA_SUCCESS || (blame && !blame->sticky)))
    gpu->driver.api.cuGraphExecDestroy(run.graph);
  return ok && (run.result == CUDA_SUCCESS ||
                attribute(finding, gpu, request, run.refused, run.result, err));
}
