#include "eval/device/cuda/facts.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "eval/device/cuda/harness.h"

// Multiply-adds that one SM does in a clock, dense, on tensor cores where they take the dtype.
// Where the chips of one architecture differ, it is the fastest: the speed of light is a bound.
// 0 means that the architecture has nothing faster than float32 for it.
typedef struct {
  int arch;
  int float64, float32, float16, bfloat16, float8, int8;
} Rates;

static const Rates rates[] = {
    {75, 2, 64, 512, 0, 0, 1024},           // Turing
    {80, 64, 64, 1024, 1024, 0, 2048},      // Ampere: A100, A30
    {86, 2, 128, 512, 512, 0, 1024},        // Ampere: the rest
    {87, 2, 128, 1024, 1024, 0, 2048},      // Orin
    {89, 2, 128, 512, 512, 1024, 1024},     // Ada
    {90, 128, 128, 2048, 2048, 4096, 4096}, // Hopper
    {100, 64, 128, 4096, 4096, 8192, 8192}, // Blackwell: B200
    {103, 2, 128, 4096, 4096, 8192, 256},   // Blackwell: B300, whose int8 is cut down
    {110, 2, 128, 4096, 4096, 8192, 8192},  // Thor
    {120, 2, 128, 512, 512, 1024, 1024},    // Blackwell: GeForce and RTX PRO
    {121, 2, 128, 512, 512, 1024, 1024},    // DGX Spark
};

enum { INT32_RATE = 64, INT64_RATE = 16 };

static int rate_of(const Rates *row, Dtype dtype) {
  // A narrow float with no unit of its own widens exactly to the next.
  switch (dtype) {
  case DTYPE_FLOAT64: return row->float64;
  case DTYPE_FLOAT32: return row->float32;
  case DTYPE_FLOAT16: return row->float16;
  case DTYPE_BFLOAT16: return MAX(row->bfloat16, row->float32);
  case DTYPE_FLOAT8_E4M3:
  case DTYPE_FLOAT8_E5M2: return MAX(row->float8, row->float16);
  case DTYPE_INT64: return INT64_RATE;
  default: return dtype_info(dtype)->size == 1 ? row->int8 : INT32_RATE;
  }
}

// An architecture's number says little of its rates, so one that is not listed gets the fastest
// of each, which keeps the speed of light a bound as far as anything known can.
static int rate_on(int arch, Dtype dtype) {
  int fastest = 0;
  for (const Rates *row = rates; row < rates + COUNT(rates); row++) {
    if (row->arch == arch) return rate_of(row, dtype);
    fastest = MAX(fastest, rate_of(row, dtype));
  }
  return fastest;
}

static bool set_peaks(Chip *chip, Error *err) {
  if (chip->arch < rates[0].arch)
    return FAIL(err, ERROR_ENVIRONMENT,
                "%s has compute capability %d.%d, but kernelite needs 7.5 (Turing) or later",
                chip->name, chip->arch / 10, chip->arch % 10);
  for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
    chip->peak_flops[dtype] = 2.0 * rate_on(chip->arch, dtype) * chip->sm_count * chip->clock_hz;
  return true;
}

static void slow_down(Chip *chip, int mhz) {
  size_t length = strlen(chip->name);
  snprintf(chip->name + length, sizeof chip->name - length, " at %d MHz", mhz);
  chip->clock_hz = fmin(chip->clock_hz, 1e6 * mhz);
}

bool facts_read(Gpu *gpu, int locked_mhz, Error *err) {
  Chip *chip = &gpu->device.info.chip;
  int major, minor, l2_bytes, clock_khz, memory_khz, bus_bits;
  const struct {
    int *value;
    CUdevice_attribute name;
  } attributes[] = {
      {&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
      {&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
      {&chip->sm_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
      {&chip->threads_per_sm, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
      {&chip->blocks_per_sm, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR},
      {&chip->registers_per_sm, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR},
      {&chip->shared_per_sm, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
      {&chip->shared_per_block, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
      {&l2_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
      {&clock_khz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
      {&memory_khz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
      {&bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
  };
  for (size_t i = 0; i < COUNT(attributes); i++)
    if (!gpu_attribute(attributes[i].value, gpu, attributes[i].name, err)) return false;
  size_t available, total;
  if (!CALL(gpu, err, cuDeviceGetName, chip->name, sizeof chip->name - 1, gpu->handle) ||
      !CALL(gpu, err, cuMemGetInfo, &available, &total))
    return false;
  chip->arch = 10 * major + minor;
  chip->l2_bytes = l2_bytes;
  chip->memory_bytes = (double)total;
  chip->clock_hz = 1e3 * clock_khz;
  if (locked_mhz) slow_down(chip, locked_mhz);
  chip->bandwidth = 2 * 1e3 * memory_khz * bus_bits / 8; // two transfers a clock
  return set_peaks(chip, err);
}

// The first rounds also bring the clocks up.
enum { BANDWIDTH_ROUNDS = 4, BANDWIDTH_L2_MULTIPLE = 16 };

// Each round reads all of `memory`, then copies one half onto the other: the same traffic.
static bool time_transfers(Timeline *out, Arena *arena, Gpu *gpu, const Allocation *memory,
                           Error *err) {
  size_t half = memory->size / 2;
  MoveArguments read = {memory->address, memory->address, memory->size};
  MoveArguments copy = {memory->address + half, memory->address, half};
  bool ok = trace_discard(&gpu->trace, err);
  for (int i = 0; ok && i < BANDWIDTH_ROUNDS; i++)
    ok = harness_queue(gpu, HARNESS_SWEEP, read.size / 16, &read, err) &&
         harness_queue(gpu, HARNESS_COPY, copy.size / 16, &copy, err);
  return ok && gpu_finish(gpu, err) &&
         trace_take(out, arena, &gpu->trace, 2 * BANDWIDTH_ROUNDS, false, err);
}

static double best_rate(const Timeline *timeline, size_t bytes) {
  double best = 0;
  for (size_t i = 0; !timeline->flaw && i < timeline->spans.count; i++)
    best = fmax(best, 1e6 * (double)bytes / span_us(timeline->spans.items[i]));
  return best;
}

bool facts_measure_bandwidth(Gpu *gpu, Error *err) {
  Chip *chip = &gpu->device.info.chip;
  size_t size = BANDWIDTH_L2_MULTIPLE * (size_t)chip->l2_bytes;
  Memory *memory = memory_create(gpu, size, err);
  if (!memory) return !gpu->device.lost && chip->bandwidth > 0;
  Arena arena = {0};
  Timeline timeline = {0};
  bool ok = time_transfers(&timeline, &arena, gpu, &memory->data, err);
  double measured = ok ? best_rate(&timeline, size) : 0, nominal = chip->bandwidth;
  arena_free(&arena);
  memory_destroy(gpu, memory);
  // Below half of the nominal rate, something else was using the GPU.
  if (measured > nominal / 2) chip->bandwidth = measured;
  return ok && (chip->bandwidth > 0 ||
                FAIL(err, ERROR_ENVIRONMENT, "%s: CUPTI gives no times", gpu->device.info.id));
}
