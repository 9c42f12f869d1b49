// harness.h: the device's own kernels, from kernels/. They keep large tensors off the host.
#pragma once

#include "eval/device/cuda/kernels/arguments.h"
#include "eval/device/cuda/memory.h"

typedef enum {
  HARNESS_CLEAR,
  HARNESS_COPY,
  HARNESS_SWEEP,
  HARNESS_CHECKSUM,
  HARNESS_FIND_STRAY,
  HARNESS_FILL,
  HARNESS_COMPARE,
  HARNESS_SUMMARIZE,
  HARNESS_WIDEN,
  HARNESS_KERNEL_COUNT
} HarnessKernel;

// Loads those before HARNESS_FILL, and makes the workspace. The rest wait for a large tensor.
bool harness_open(Gpu *gpu, Error *err);

// Queues exactly one launch, of enough threads for `items`. `arguments` is the kernel's struct.
CUresult harness_launch(Gpu *gpu, HarnessKernel kernel, uint64_t items, void *arguments);

// Queues a launch as harness_launch does, and makes a failure an error.
bool harness_queue(Gpu *gpu, HarnessKernel kernel, uint64_t items, void *arguments, Error *err);

// Loads the rest, unless they are loaded.
bool harness_load_all(Gpu *gpu, Error *err);
