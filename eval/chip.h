// chip.h: the facts about a GPU that launches, prompts and the speed of light rest on.
#pragma once

#include "base/json.h"
#include "eval/dtype.h"

typedef struct {
  char name[96]; // "NVIDIA H100 SXM"
  int arch;      // 90 for compute capability 9.0
  int sm_count;
  int threads_per_sm, blocks_per_sm, registers_per_sm;
  int shared_per_sm, shared_per_block; // bytes; the second is the most that a block can opt in to
  double l2_bytes, memory_bytes;
  double clock_hz;
  double bandwidth;               // of the memory, in bytes a second
  double peak_flops[DTYPE_COUNT]; // dense, with tensor cores where they take the dtype exactly
} Chip;

typedef struct {
  char id[96];   // "sim:h100" or "cuda:0"; through a queue, the kind of chip
  bool measured; // otherwise its times are modelled
  Chip chip;
} DeviceInfo;

// What follows the number in the name of the target that kernels are compiled for: the "a" of
// sm_90a, which has the chip's own instructions.
const char *chip_target_suffix(int arch);

// With float32 rounded to TF32, on a chip that has it.
double chip_tf32_flops(const Chip *chip);

void chip_to_json(cJSON *object, const Chip *chip);
Chip chip_from_json(const cJSON *object);
