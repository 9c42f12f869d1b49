#include "eval/device/cuda/gpu.h"

#include <unistd.h>

#include "base/clock.h"

enum { HARNESS_SECONDS = 60, NAP_MICROSECONDS = 200 };

// Most work ends within this, and a nap would double its cost.
static const double spin_seconds = 0.002;

bool gpu_check(Gpu *gpu, CUresult result, const char *call, Error *err) {
  if (result == CUDA_SUCCESS) return true;
  gpu->device.lost = true;
  driver_error(err, &gpu->driver, call, result);
  error_prefix(err, "%s: ", gpu->device.info.id);
  return false;
}

bool gpu_attribute(int *out, Gpu *gpu, CUdevice_attribute attribute, Error *err) {
  return CALL(gpu, err, cuDeviceGetAttribute, out, attribute, gpu->handle);
}

// Polls, because nothing interrupts cuStreamSynchronize.
CUresult gpu_wait(Gpu *gpu, double deadline) {
  double nap_from = clock_now() + spin_seconds;
  for (;;) {
    double now = clock_now();
    CUresult result = gpu->driver.api.cuStreamQuery(gpu->stream);
    if (result != CUDA_ERROR_NOT_READY || now > deadline) return result;
    if (now > nap_from) usleep(NAP_MICROSECONDS);
  }
}

bool gpu_finish(Gpu *gpu, Error *err) {
  return gpu_check(gpu, gpu_wait(gpu, clock_now() + HARNESS_SECONDS), "the harness's work", err);
}

bool gpu_enter(Gpu *gpu, Error *err) {
  if (gpu->device.lost)
    return FAIL(err, ERROR_ENVIRONMENT, "%s is lost to this process", gpu->device.info.id);
  gpu_lock_take(&gpu->lock);
  return true;
}

bool gpu_leave(Gpu *gpu, bool ok, Error *err) {
  // A hung kernel keeps the GPU busy until this process ends, which also drops the lock.
  if (gpu->device.lost) return ok;
  Error ignored;
  ok = gpu_finish(gpu, ok ? err : &ignored) && ok;
  gpu_lock_drop(&gpu->lock);
  return ok;
}
