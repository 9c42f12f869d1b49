// Each way in which a machine can lack a GPU, or have a broken one.
#include <cuda.h>
#include <stdlib.h>

#include "tests/eval/device/rig.h"

static void assert_no_gpu(Rig *rig, const char *why) {
  int count = -1;
  assert_ok(cuda_count(&count, &test_error));
  assert_int_equal(count, 0);
  assert_contains(test_error.message, why);
  assert_fails(cuda_open(&rig->config, &test_error), why);
}

static void assert_open_fails(Rig *rig, const char *why) {
  assert_fails(cuda_open(&rig->config, &test_error), why);
  assert_int_equal(test_error.kind, ERROR_ENVIRONMENT);
}

static void assert_broken_driver(Rig *rig, const char *why) {
  int count;
  assert_fails(cuda_count(&count, &test_error), why);
  assert_open_fails(rig, why);
}

OPEN_TEST(the_stub_of_the_toolkit_is_no_driver, "init_error=34") {
  assert_no_gpu(rig, "stub");
}

OPEN_TEST(a_driver_may_have_no_gpu, "gpus=0") {
  assert_no_gpu(rig, "finds no GPU");
}

OPEN_TEST(every_gpu_can_be_hidden, "") {
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  assert_no_gpu(rig, "CUDA_VISIBLE_DEVICES");
}

OPEN_TEST(ordinals_count_the_visible_gpus, "gpus=4,odd_gpu=2") {
  setenv("CUDA_VISIBLE_DEVICES", "3,2", 1);
  rig->config.ordinal = 2;
  assert_open_fails(rig, "there is no cuda:2: the last GPU here is cuda:1");
  rig->config.ordinal = 1;
  assert_ok(rig->device = cuda_open(&rig->config, &test_error));
  assert_string_equal(rig->device->info.id, "cuda:1");
  assert_string_equal(rig->device->info.chip.name, "Stand-in GPU Mini");
}

OPEN_TEST(a_driver_that_was_updated_under_way_is_broken, "init_error=803") {
  assert_broken_driver(rig, "reboot");
}

OPEN_TEST(a_driver_that_lacks_a_function_is_damaged, "damaged_driver") {
  assert_broken_driver(rig, "driver again: it has no function cuMemGetAllocationGranularity");
}

OPEN_TEST(a_driver_before_cuda_12_is_too_old, "driver_version=11080") {
  assert_broken_driver(rig, "runs CUDA 11.8 at most; update it");
}

#if CUDA_VERSION >= 13000
OPEN_TEST(a_driver_may_be_too_old_for_the_toolkit, "driver_version=12040") {
  assert_open_fails(rig, "the toolkit is CUDA 13, but NVIDIA's driver runs CUDA 12.4 at most");
}
#endif

OPEN_TEST(a_gpu_before_turing_is_too_old, "arch=70") {
  assert_open_fails(rig, "compute capability 7.0");
}

OPEN_TEST(a_gpu_may_be_newer_than_the_toolkit, "arch=990") {
  assert_open_fails(rig, "990");
}

OPEN_TEST(another_process_may_hold_the_gpu, "context_error=46") {
  assert_open_fails(rig, "exclusive mode");
}

OPEN_TEST(a_gpu_may_lack_virtual_memory, "virtual_memory=0") {
  assert_open_fails(rig, "virtual memory");
}

OPEN_TEST(a_gpu_may_be_full, "memory_mib=0") {
  assert_open_fails(rig, "what else uses the GPU");
}

OPEN_TEST(without_records_there_is_no_device, "trace_error=35") {
  assert_open_fails(rig, "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES");
}

OPEN_TEST(a_toolkit_may_lack_cupti, "") {
  rig->config.cupti = NULL;
  assert_open_fails(rig, "install the toolkit's package");
  rig->config.cupti = "/nowhere/libcupti.so.0";
  assert_open_fails(rig, "/nowhere/libcupti.so.0");
}

OPEN_TEST(a_missing_function_is_named, "") {
  rig->config.cupti = "libm.so.6";
  assert_open_fails(rig, "it has no function cuptiGetVersion");
}

// The published dense rates, in TFLOP/s, of products with these SMs at these clocks.
static void assert_peak(Rig *rig, Dtype dtype, int sm_count, double ghz, double published) {
  const Chip *chip = &rig->device->info.chip;
  double per_sm_and_clock = chip->peak_flops[dtype] / chip->sm_count / chip->clock_hz;
  assert_near(per_sm_and_clock * sm_count * ghz / 1000, published, published / 100);
}

GPU_TEST(a_b300_has_little_int8, "arch=103") {
  assert_peak(rig, DTYPE_INT8, 148, 2.03, 153.5);
}

GPU_TEST(turing_has_the_rates_of_a_t4, "arch=75") {
  assert_peak(rig, DTYPE_FLOAT32, 40, 1.59, 8.1);
  assert_peak(rig, DTYPE_FLOAT16, 40, 1.59, 65);
  assert_peak(rig, DTYPE_INT8, 40, 1.59, 130);
}

GPU_TEST(ampere_has_the_rates_of_an_a100, "arch=80") {
  assert_peak(rig, DTYPE_FLOAT64, 108, 1.41, 19.5);
  assert_peak(rig, DTYPE_BFLOAT16, 108, 1.41, 312);
}

GPU_TEST(hopper_has_the_rates_of_an_h100, "arch=90") {
  assert_peak(rig, DTYPE_FLOAT32, 132, 1.98, 67);
  assert_peak(rig, DTYPE_FLOAT8_E4M3, 132, 1.83, 1979);
}

GPU_TEST(blackwell_has_the_rates_of_an_rtx_5090, "arch=120") {
  assert_peak(rig, DTYPE_FLOAT32, 170, 2.407, 104.8);
  assert_peak(rig, DTYPE_FLOAT16, 170, 2.407, 419);
}

GPU_TEST(the_bandwidth_is_measured, "") {
  double nominal = 8e9; // the stand-in's, which a launch's overhead keeps it from reaching
  double bandwidth = rig->device->info.chip.bandwidth;
  assert_true(bandwidth > 0.7 * nominal && bandwidth < nominal);
}

OPEN_TEST(a_known_bandwidth_and_a_locked_clock_set_the_speed_of_light, "") {
  rig->config.bandwidth = 5e9;
  rig->config.clock_mhz = 500;
  assert_ok(rig->device = cuda_open(&rig->config, &test_error));
  const Chip *chip = &rig->device->info.chip;
  assert_near(chip->bandwidth, 5e9, 0);
  assert_near(chip->peak_flops[DTYPE_FLOAT32], 2.0 * 128 * chip->sm_count * 500e6, 1);
}
