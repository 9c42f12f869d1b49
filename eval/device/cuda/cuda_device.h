// cuda_device.h: a real GPU, through NVIDIA's driver, timed by CUPTI. docs/devices.md tells how.
//
// The driver is loaded on first use and starts threads: a process that has called one of these
// functions must not fork without an exec. It has at most one GPU open at a time.
#pragma once

#include "eval/device/gpu_ops.h"

// How many GPUs CUDA_VISIBLE_DEVICES leaves to this process. A machine with no driver, with only
// the toolkit's stub of one, or with no GPU has 0, and then `err` says which it is.
// False means that there is a driver and that it is broken.
bool cuda_count(int *out, Error *err);

typedef struct {
  int ordinal;
  int compiler;      // from compiler_connect: builds the device's own kernels, now and later
  const char *cupti; // the toolkit's, or NULL; one of the same name on LD_LIBRARY_PATH comes first
  const char *libraries; // the folder in which the toolkit would have cuBLAS and cuDNN, or NULL
  int clock_mhz;         // at which the caller holds the SMs, or 0
  double bandwidth;      // as an earlier process measured it, so that `sol_us` stays the same; or 0
} CudaConfig;

// The device "cuda:ORDINAL". Its `close` frees it.
//
// Once the device is `lost`, end the process with _exit: NVIDIA's exit handlers may wait for a
// kernel that never ends.
Device *cuda_open(const CudaConfig *config, Error *err);

// "GPU-…", as NVML and nvidia-smi know the device.
const char *cuda_uuid(const Device *device);
