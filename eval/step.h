// step.h: what a device is asked to do, with every expression worked out.
#pragma once

#include "eval/dtype.h"

typedef struct {
  uint32_t x, y, z;
} Dim3;

enum { TENSOR_MAP_RANK = 5, TENSOR_MAP_BYTES = 128 };

// A dense tensor and the box of it that one bulk copy moves, within the hardware's limits.
typedef struct {
  uint64_t address;
  Dtype dtype;
  size_t rank;
  uint64_t dims[TENSOR_MAP_RANK]; // the innermost first, as a kernel's coordinates are
  uint32_t box[TENSOR_MAP_RANK];
  int swizzle; // in bytes: 0, 32, 64 or 128
} TensorMap;

typedef enum { STEP_LAUNCH, STEP_ZERO } StepKind;

// One directive, with every expression worked out.
typedef struct {
  StepKind kind;
  int line;         // of the directive
  size_t binding;   // STEP_ZERO: the one to clear
  size_t entry;     // STEP_LAUNCH: its index in the Binary
  Dim3 grid, block; // within the chip's limits, and not empty
  uint32_t shared_bytes;
  const uint64_t *args;  // one for each Param, whose `size` low bytes are its value
  const TensorMap *maps; // NULL, or one for each Param: those with a rank take the place of `args`
  Dim3 cluster;          // blocks that run together; zeros unless the launch names them
  bool cooperative;      // every block is resident at once, so the grid can synchronise
} Step;
