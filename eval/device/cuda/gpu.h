// gpu.h: the state that the files of the cuda device share, and how they call the driver.
//
// All work goes on one stream, and every operation of the device leaves that stream empty.
#pragma once

#include "eval/device/cuda/driver.h"
#include "eval/device/cuda/lock.h"
#include "eval/device/cuda/monitor.h"
#include "eval/device/cuda/trace.h"
#include "eval/device/cuda/vendor.h"
#include "eval/device/gpu_ops.h"

typedef struct Memory Memory;

typedef struct {
  Device device;
  Arena arena;
  Driver driver;
  CUdevice handle;
  const char *uuid;
  CUcontext context;
  CUstream stream;
  GpuLock lock;
  Trace trace;
  Monitor monitor;
  Vendor vendor;
  size_t granule;   // memory is mapped in multiples of this
  Memory *memories; // a list of all that are not released
  int compiler;
  Module *harness[2]; // for bytes, and for elements
  // Twice the L2's size. It holds the harness's tables and results, and flushes the L2. It is
  // mapped while a kernel runs, so nothing that matters stays in it.
  Memory *workspace;
} Gpu;

// Calls the driver. A failure fills `err` and loses the device, whose state is then unknown.
#define CALL(gpu, err, function, ...)                                                              \
  gpu_check(gpu, (gpu)->driver.api.function(__VA_ARGS__), #function, err)
bool gpu_check(Gpu *gpu, CUresult result, const char *call, Error *err);

bool gpu_attribute(int *out, Gpu *gpu, CUdevice_attribute attribute, Error *err);

// Waits for the stream to empty. CUDA_ERROR_NOT_READY if it has not by `deadline` (of clock_now).
CUresult gpu_wait(Gpu *gpu, double deadline);

// Waits for the harness's own work, where any failure is an error.
bool gpu_finish(Gpu *gpu, Error *err);

// Around each operation that gives the GPU work: takes turns with other processes, and refuses a
// lost device. `gpu_leave` returns `ok`, unless the work that is left fails.
bool gpu_enter(Gpu *gpu, Error *err);
bool gpu_leave(Gpu *gpu, bool ok, Error *err);
