#include "eval/chip.h"

#include <math.h>
#include <stdio.h>

// clang-format off
#define NUMBERS(X) \
  X(int, arch) X(int, sm_count) X(int, threads_per_sm) X(int, blocks_per_sm) \
  X(int, registers_per_sm) X(int, shared_per_sm) X(int, shared_per_block) X(double, l2_bytes) \
  X(double, memory_bytes) X(double, clock_hz) X(double, bandwidth)
// clang-format on

const char *chip_target_suffix(int arch) {
  enum { HOPPER = 90 };
  return arch >= HOPPER ? "a" : "";
}

double chip_tf32_flops(const Chip *chip) {
  enum { AMPERE = 80 };
  return fmax(chip->peak_flops[DTYPE_FLOAT32],
              chip->arch >= AMPERE ? chip->peak_flops[DTYPE_BFLOAT16] / 2 : 0);
}

void chip_to_json(cJSON *object, const Chip *chip) {
  cJSON_AddStringToObject(object, "name", chip->name);
#define WRITE(type, field) cJSON_AddNumberToObject(object, #field, chip->field);
  NUMBERS(WRITE)
  cJSON *peaks = cJSON_AddObjectToObject(object, "peak_flops");
  for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
    cJSON_AddNumberToObject(peaks, dtype_info(dtype)->name, chip->peak_flops[dtype]);
}

static double read_double(const cJSON *object, const char *key) {
  return fmax(json_number(object, key, 0), 0);
}

static int read_int(const cJSON *object, const char *key) {
  return (int)fmin(read_double(object, key), INT32_MAX);
}

Chip chip_from_json(const cJSON *object) {
#define READ(type, field) .field = read_##type(object, #field),
  Chip chip = {NUMBERS(READ)};
  snprintf(chip.name, sizeof chip.name, "%s", json_string(object, "name", ""));
  for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
    chip.peak_flops[dtype] = read_double(json_get(object, "peak_flops"), dtype_info(dtype)->name);
  return chip;
}
