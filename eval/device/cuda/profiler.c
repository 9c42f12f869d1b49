#include "eval/device/cuda/profiler.h"

#include <math.h>

#define OF_PEAK ".avg.pct_of_peak_sustained_elapsed"
#define SECTORS(op) "l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_" op ".ratio"
#define STALL(reason) "smsp__warp_issue_stalled_" reason "_per_warp_active.pct"

static const char *const metric_names[METRIC_COUNT] = {
    [METRIC_dram_percent] = "dram__throughput" OF_PEAK,
    [METRIC_l2_percent] = "lts__throughput" OF_PEAK,
    [METRIC_l1_percent] = "l1tex__throughput" OF_PEAK,
    [METRIC_shared_percent] = "l1tex__data_pipe_lsu_wavefronts_mem_shared" OF_PEAK,
    [METRIC_issue_percent] = "sm__issue_active" OF_PEAK,
    [METRIC_tensor_percent] = "sm__pipe_tensor_cycles_active" OF_PEAK,
    [METRIC_occupancy_percent] = "sm__warps_active.avg.pct_of_peak_sustained_active",
    [METRIC_load_sectors_per_request] = SECTORS("ld"),
    [METRIC_store_sectors_per_request] = SECTORS("st"),
    [METRIC_bank_conflicts] = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
    [METRIC_stall_global_percent] = STALL("long_scoreboard"),
    [METRIC_stall_shared_percent] = STALL("short_scoreboard"),
    [METRIC_stall_barrier_percent] = STALL("barrier"),
    [METRIC_stall_fence_percent] = STALL("membar"),
    [METRIC_stall_global_queue_percent] = STALL("lg_throttle"),
    [METRIC_stall_shared_queue_percent] = STALL("mio_throttle"),
    [METRIC_stall_math_percent] = STALL("math_pipe_throttle"),
    [METRIC_stall_dependency_percent] = STALL("wait"),
    [METRIC_stall_fetch_percent] = STALL("no_instruction"),
};

const char *profiler_metric_name(Metric metric) {
  return metric_names[metric];
}

#if __has_include(<cupti_range_profiler.h>)

#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#define PROFILER_FUNCTIONS(X)                                                                      \
  X(cuptiProfilerInitialize)                                                                       \
  X(cuptiDeviceGetChipName)                                                                        \
  X(cuptiProfilerGetCounterAvailability)                                                           \
  X(cuptiProfilerHostInitialize)                                                                   \
  X(cuptiProfilerHostDeinitialize)                                                                 \
  X(cuptiProfilerHostConfigAddMetrics)                                                             \
  X(cuptiProfilerHostGetConfigImageSize)                                                           \
  X(cuptiProfilerHostGetConfigImage)                                                               \
  X(cuptiProfilerHostEvaluateToGpuValues)                                                          \
  X(cuptiRangeProfilerEnable)                                                                      \
  X(cuptiRangeProfilerDisable)                                                                     \
  X(cuptiRangeProfilerGetCounterDataSize)                                                          \
  X(cuptiRangeProfilerCounterDataImageInitialize)                                                  \
  X(cuptiRangeProfilerSetConfig)                                                                   \
  X(cuptiRangeProfilerStart)                                                                       \
  X(cuptiRangeProfilerStop)                                                                        \
  X(cuptiRangeProfilerDecodeData)

// Every function takes one struct, which starts with its own size.
#define PARAMS(name, Type, ...)                                                                    \
  CUpti_##Type##_Params name = {.structSize = CUpti_##Type##_Params_STRUCT_SIZE, __VA_ARGS__}
#define CUPTI(function, params) check(profiler, profiler->api.function(&(params)), #function, err)

enum { MAX_PASSES = 200 };

struct Profiler {
  struct {
    PROFILER_FUNCTIONS(LIBRARY_FIELD)
  } api;
  Arena *arena;
  const Trace *trace;
  CUpti_Profiler_Host_Object *host;
  CUpti_RangeProfiler_Object *target;
  // Those that this GPU has.
  const char *names[METRIC_COUNT];
  Metric metrics[METRIC_COUNT];
  size_t count;
  uint8_t *data;
  size_t data_size;
  int passes;
};

static bool check(const Profiler *profiler, CUptiResult result, const char *call, Error *err) {
  if (result != CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
    return trace_check(profiler->trace, result, call, err);
  return FAIL(err, ERROR_ENVIRONMENT,
              "the driver keeps them from ordinary processes; to allow them, put `options nvidia "
              "NVreg_RestrictProfilingToAdminUsers=0` in /etc/modprobe.d/nvidia-profiling.conf "
              "and reboot");
}

static bool open_host(Profiler *profiler, CUcontext context, int device, Error *err) {
  PARAMS(initialize, Profiler_Initialize, );
  PARAMS(chip, Device_GetChipName, .deviceIndex = (size_t)device);
  PARAMS(available, Profiler_GetCounterAvailability, .ctx = context);
  if (!CUPTI(cuptiProfilerInitialize, initialize) || !CUPTI(cuptiDeviceGetChipName, chip) ||
      !CUPTI(cuptiProfilerGetCounterAvailability, available))
    return false;
  available.pCounterAvailabilityImage =
      NEW(profiler->arena, uint8_t, available.counterAvailabilityImageSize);
  PARAMS(host, Profiler_Host_Initialize, .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER,
         .pChipName = chip.pChipName,
         .pCounterAvailabilityImage = available.pCounterAvailabilityImage);
  if (!CUPTI(cuptiProfilerGetCounterAvailability, available) ||
      !CUPTI(cuptiProfilerHostInitialize, host))
    return false;
  profiler->host = host.pHostObject;
  return true;
}

// One at a time, since some GPUs lack some: an integrated one has no DRAM of its own.
static bool choose_metrics(Profiler *profiler, Error *err) {
  for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
    const char **name = &profiler->names[profiler->count];
    *name = metric_names[metric];
    PARAMS(add, Profiler_Host_ConfigAddMetrics, .pHostObject = profiler->host,
           .ppMetricNames = name, .numMetrics = 1);
    if (CUPTI(cuptiProfilerHostConfigAddMetrics, add))
      profiler->metrics[profiler->count++] = metric;
  }
  return profiler->count > 0;
}

static bool open_target(Profiler *profiler, CUcontext context, Error *err) {
  PARAMS(enable, RangeProfiler_Enable, .ctx = context);
  if (!CUPTI(cuptiRangeProfilerEnable, enable)) return false;
  profiler->target = enable.pRangeProfilerObject;
  PARAMS(size, RangeProfiler_GetCounterDataSize, .pRangeProfilerObject = profiler->target,
         .pMetricNames = profiler->names, .numMetrics = profiler->count, .maxNumOfRanges = 1,
         .maxNumRangeTreeNodes = 1);
  if (!CUPTI(cuptiRangeProfilerGetCounterDataSize, size)) return false;
  profiler->data_size = size.counterDataSize;
  profiler->data = NEW(profiler->arena, uint8_t, profiler->data_size);
  PARAMS(image, RangeProfiler_CounterDataImage_Initialize, .pRangeProfilerObject = profiler->target,
         .counterDataSize = profiler->data_size, .pCounterData = profiler->data);
  return CUPTI(cuptiRangeProfilerCounterDataImageInitialize, image);
}

// The range is the kernel alone, as in Nsight Compute. The caller replays it, since CUPTI's own
// replay would leave the L2 warm.
static bool configure(Profiler *profiler, Error *err) {
  PARAMS(size, Profiler_Host_GetConfigImageSize, .pHostObject = profiler->host);
  if (!CUPTI(cuptiProfilerHostGetConfigImageSize, size)) return false;
  uint8_t *config = NEW(profiler->arena, uint8_t, size.configImageSize);
  PARAMS(image, Profiler_Host_GetConfigImage, .pHostObject = profiler->host,
         .configImageSize = size.configImageSize, .pConfigImage = config);
  PARAMS(set, RangeProfiler_SetConfig, .pRangeProfilerObject = profiler->target,
         .configSize = size.configImageSize, .pConfig = config,
         .counterDataImageSize = profiler->data_size, .pCounterDataImage = profiler->data,
         .range = CUPTI_AutoRange, .replayMode = CUPTI_UserReplay, .maxRangesPerPass = 1,
         .numNestingLevels = 1, .minNestingLevel = 1, .targetNestingLevel = 1);
  return CUPTI(cuptiProfilerHostGetConfigImage, image) && CUPTI(cuptiRangeProfilerSetConfig, set);
}

Profiler *profiler_open(Arena *arena, const Trace *trace, CUcontext context, int device,
                        Error *err) {
  static const char *const symbols[] = {PROFILER_FUNCTIONS(LIBRARY_SYMBOL) NULL};
  Profiler *profiler = NEW(arena, Profiler, 1);
  *profiler = (Profiler){.arena = arena, .trace = trace};
  if (!library_bind(&profiler->api, trace->library, symbols, err)) {
    error_prefix(err, "they need the CUPTI of CUDA 12.6.2 or later: ");
    return NULL;
  }
  if (open_host(profiler, context, device, err) && choose_metrics(profiler, err) &&
      open_target(profiler, context, err) && configure(profiler, err))
    return profiler;
  profiler_close(profiler);
  return NULL;
}

void profiler_close(Profiler *profiler) {
  if (!profiler) return;
  PARAMS(disable, RangeProfiler_Disable, .pRangeProfilerObject = profiler->target);
  PARAMS(deinitialize, Profiler_Host_Deinitialize, .pHostObject = profiler->host);
  if (profiler->target) profiler->api.cuptiRangeProfilerDisable(&disable);
  if (profiler->host) profiler->api.cuptiProfilerHostDeinitialize(&deinitialize);
}

bool profiler_begin_pass(Profiler *profiler, Error *err) {
  if (++profiler->passes > MAX_PASSES)
    return FAIL(err, ERROR_ENVIRONMENT, "CUPTI wants more than %d passes", MAX_PASSES);
  PARAMS(start, RangeProfiler_Start, .pRangeProfilerObject = profiler->target);
  return CUPTI(cuptiRangeProfilerStart, start);
}

bool profiler_end_pass(bool *done, Profiler *profiler, Error *err) {
  PARAMS(stop, RangeProfiler_Stop, .pRangeProfilerObject = profiler->target);
  bool ok = CUPTI(cuptiRangeProfilerStop, stop);
  *done = stop.isAllPassSubmitted;
  return ok;
}

bool profiler_read(Metrics *out, Profiler *profiler, Error *err) {
  double values[METRIC_COUNT];
  PARAMS(decode, RangeProfiler_DecodeData, .pRangeProfilerObject = profiler->target);
  PARAMS(evaluate, Profiler_Host_EvaluateToGpuValues, .pHostObject = profiler->host,
         .pCounterDataImage = profiler->data, .counterDataImageSize = profiler->data_size,
         .ppMetricNames = profiler->names, .numMetrics = profiler->count, .pMetricValues = values);
  if (!CUPTI(cuptiRangeProfilerDecodeData, decode)) return false;
  if (decode.numOfRangeDropped) return FAIL(err, ERROR_ENVIRONMENT, "CUPTI dropped them");
  if (!CUPTI(cuptiProfilerHostEvaluateToGpuValues, evaluate)) return false;
  out->measured = true;
  for (Metric metric = 0; metric < METRIC_COUNT; metric++) out->values[metric] = NAN;
  for (size_t i = 0; i < profiler->count; i++) out->values[profiler->metrics[i]] = values[i];
  return true;
}

#else

static bool too_old(Error *err) {
  return FAIL(err, ERROR_ENVIRONMENT, "kernelite was built with a toolkit older than CUDA 12.6.2");
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

Profiler *profiler_open(Arena *arena, const Trace *trace, CUcontext context, int device,
                        Error *err) {
  too_old(err);
  return NULL;
}

void profiler_close(Profiler *profiler) {}

bool profiler_begin_pass(Profiler *profiler, Error *err) {
  return too_old(err);
}

bool profiler_end_pass(bool *done, Profiler *profiler, Error *err) {
  return too_old(err);
}

bool profiler_read(Metrics *out, Profiler *profiler, Error *err) {
  return too_old(err);
}

#endif
