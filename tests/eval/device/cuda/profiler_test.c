#include "eval/device/cuda/profiler.h"

#include <dlfcn.h>
#include <math.h>

#include "tests/eval/device/rig.h"

#if __has_include(<cupti_range_profiler.h>)
#include <cupti_profiler_host.h>

static const char source[] = "__global__ void twice(int *x) { x[threadIdx.x] *= 2; }\n"
                             "__global__ void one_bank() {\n"
                             "  __shared__ volatile int tile[32][32];\n"
                             "  tile[threadIdx.x][0] = 1;\n"
                             "}\n";

static GpuProfile profile(Rig *rig) {
  rig_load(rig, source, "twice one_bank");
  rig_launch(rig, 0, 1, 32, ARGS(rig_bind(rig, "x", ACCESS_INOUT, 32)));
  rig_launch(rig, 1, 1000, 32, ARGS(0));
  GpuProfile result;
  assert_ok(rig->device->gpu->profile(&result, test_arena, rig->device, rig_request(rig),
                                      CACHE_COLD, &test_error));
  assert_near(rig_run(rig, RIG_TIMED, VERDICT_OK).time_us, result.timing.time_us, 0.01);
  return result;
}

GPU_TEST(the_longest_launch_is_profiled, "") {
  GpuProfile result = profile(rig);
  assert_true(result.metrics.measured);
  assert_int_equal(result.metrics.line, 2);
  assert_near(result.metrics.values[METRIC_bank_conflicts], 31 * 1000, 0);
  assert_true(isnan(result.metrics.values[METRIC_tensor_percent]));
}

GPU_TEST(without_permission_there_is_a_time_and_a_fix, "profiler_error=35") {
  GpuProfile result = profile(rig);
  assert_false(result.metrics.measured);
  assert_contains(result.no_metrics, "NVreg_RestrictProfilingToAdminUsers=0");
}

GPU_TEST(an_older_cupti_gives_times_but_no_counters, "old_cupti") {
  assert_contains(profile(rig).no_metrics, "12.6.2 or later");
}

// NVIDIA's CUPTI opens its helpers with a flag that AddressSanitizer refuses.
__attribute__((visibility("default"))) void *dlopen(const char *file, int mode) {
  void *(*next)(const char *, int) = (void *(*)(const char *, int))dlsym(RTLD_NEXT, "dlopen");
  return next(file, mode & ~RTLD_DEEPBIND);
}

#define HOST_FUNCTIONS(X)                                                                          \
  X(cuptiProfilerHostInitialize)                                                                   \
  X(cuptiProfilerHostConfigAddMetrics) X(cuptiProfilerHostDeinitialize)

// The part of NVIDIA's own CUPTI that knows the metrics needs no GPU.
RIG_TEST(each_chip_has_each_metric,
         rig_register("each_chip_has_each_metric", each_chip_has_each_metric, RIG_SIM, "")) {
  static const char *const chips[] = {"TU104", "GA100", "GA102", "AD102",
                                      "GH100", "GB100", "GB202"};
  static const char *const symbols[] = {HOST_FUNCTIONS(LIBRARY_SYMBOL) NULL};
  struct {
    HOST_FUNCTIONS(LIBRARY_FIELD)
  } api;
  void *library = library_open(rig->config.cupti, &test_error);
  assert_ok(library && library_bind(&api, library, symbols, &test_error));
  library_preload(library, "libnvperf_host.so");
  const char *names[METRIC_COUNT];
  for (Metric metric = 0; metric < METRIC_COUNT; metric++)
    names[metric] = profiler_metric_name(metric);
  size_t known = CUDA_VERSION >= 12080 ? COUNT(chips) : COUNT(chips) - 2;
  for (size_t i = 0; i < known; i++) {
    CUpti_Profiler_Host_Initialize_Params open = {
        .structSize = CUpti_Profiler_Host_Initialize_Params_STRUCT_SIZE, .pChipName = chips[i]};
    assert_int_equal(api.cuptiProfilerHostInitialize(&open), CUPTI_SUCCESS);
    CUpti_Profiler_Host_ConfigAddMetrics_Params add = {
        CUpti_Profiler_Host_ConfigAddMetrics_Params_STRUCT_SIZE, NULL, open.pHostObject, names,
        METRIC_COUNT};
    assert_int_equal(api.cuptiProfilerHostConfigAddMetrics(&add), CUPTI_SUCCESS);
    CUpti_Profiler_Host_Deinitialize_Params close = {
        CUpti_Profiler_Host_Deinitialize_Params_STRUCT_SIZE, NULL, open.pHostObject};
    api.cuptiProfilerHostDeinitialize(&close);
  }
}

#endif
