// context.c: the stand-in driver's devices and context.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "eval/device/sim/sim.h"
#include "tests/doubles/cuda/state.h"

enum { MAX_GPUS = 16, MEMORY_KHZ = 250000, BUS_BITS = 128 };

struct CUctx_st the_context;

// A context's handle tells its device.
static char handles[MAX_GPUS];
static _Thread_local char *thread_context;

static bool initialised;
static int visible[MAX_GPUS], visible_count;

// The list ends at its first entry that names no GPU.
static void choose_visible(void) {
  const char *list = getenv("CUDA_VISIBLE_DEVICES");
  long gpus = MIN(stand_in_settings()->gpus, MAX_GPUS);
  for (visible_count = 0; visible_count < gpus; visible_count++) {
    char *end = NULL;
    long index = list ? strtol(list, &end, 10) : visible_count;
    if ((list && end == list) || index < 0 || index >= gpus) break;
    visible[visible_count] = (int)index;
    if (list) list = end + (*end == ',');
  }
}

// An H100's SMs, but few of them.
static Chip describe_chip(void) {
  const Settings *settings = stand_in_settings();
  Chip chip;
  Error error;
  REQUIRE(sim_find_chip(&chip, "h100", &error));
  for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
    chip.peak_flops[dtype] *= (double)settings->sm_count / chip.sm_count;
  chip.arch = (int)settings->arch;
  chip.sm_count = (int)settings->sm_count;
  chip.l2_bytes = (double)settings->l2_bytes;
  chip.bandwidth = 2e3 * MEMORY_KHZ * BUS_BITS / 8;
  return chip;
}

CUresult cuInit(unsigned Flags) {
  REQUIRE(Flags == 0);
  if (stand_in_settings()->init_error) return (CUresult)stand_in_settings()->init_error;
  if (initialised && the_context.references) return CUDA_SUCCESS;
  choose_visible();
  the_context.chip = describe_chip();
  initialised = visible_count > 0;
  return initialised ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *driverVersion) {
  *driverVersion = (int)stand_in_settings()->driver_version;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **pStr) {
#define NAMED(name)                                                                                \
  { name, #name }
  static const struct {
    CUresult error;
    const char *name;
  } names[] = {NAMED(CUDA_ERROR_OUT_OF_MEMORY),     NAMED(CUDA_ERROR_DEVICE_UNAVAILABLE),
               NAMED(CUDA_ERROR_ECC_UNCORRECTABLE), NAMED(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH),
               NAMED(CUDA_ERROR_NOT_SUPPORTED),     NAMED(CUDA_ERROR_UNKNOWN)};
  *pStr = NULL;
  for (size_t i = 0; i < COUNT(names); i++)
    if (names[i].error == error) *pStr = names[i].name;
  return *pStr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
  CUresult result = cuGetErrorName(error, pStr);
  if (*pStr) *pStr = "the stand-in says so";
  return result;
}

static bool is_device(CUdevice device) {
  return initialised && device >= 0 && device < visible_count;
}

CUresult cuDeviceGetCount(int *count) {
  REQUIRE(initialised);
  *count = visible_count;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  REQUIRE(is_device(ordinal));
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
  REQUIRE(is_device(dev));
  snprintf(name, (size_t)len, "Stand-in GPU%s",
           visible[dev] == stand_in_settings()->odd_gpu ? " Mini" : "");
  return CUDA_SUCCESS;
}

CUuuid stand_in_uuid(int index) {
  CUuuid uuid;
  for (size_t i = 0; i < sizeof uuid.bytes; i++) uuid.bytes[i] = (char)(17 * i + index);
  return uuid;
}

#if CUDA_VERSION < 13000
#define cuDeviceGetUuid cuDeviceGetUuid_v2
#endif

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice dev) {
  REQUIRE(is_device(dev));
  *uuid = stand_in_uuid(visible[dev]);
  return CUDA_SUCCESS;
}

static long attribute_value(CUdevice_attribute attribute) {
  const Chip *chip = &the_context.chip;
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return chip->arch / 10;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return chip->arch % 10;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return chip->sm_count;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return chip->threads_per_sm;
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: return chip->blocks_per_sm;
  case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR: return chip->registers_per_sm;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return chip->shared_per_sm;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return chip->shared_per_block;
  case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return (long)chip->l2_bytes;
  case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: return (long)(chip->clock_hz / 1000);
  case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: return MEMORY_KHZ;
  case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: return BUS_BITS;
  case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    return stand_in_settings()->virtual_memory;
  default: stand_in_refuse("cuDeviceGetAttribute", "an attribute that the stand-in knows");
  }
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
  REQUIRE(is_device(dev));
  *pi = (int)attribute_value(attrib);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
  REQUIRE(is_device(dev));
  if (stand_in_settings()->context_error) return (CUresult)stand_in_settings()->context_error;
  if (!the_context.references++) the_context.machine = machine_open(&the_context.chip);
  *pctx = (CUcontext)&handles[dev];
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
  REQUIRE(is_device(dev) && the_context.references > 0 && stand_in_is_idle());
  if (--the_context.references) return CUDA_SUCCESS;
  REQUIRE(the_context.objects == 0); // allowed, but in a long run it would be a leak
  machine_close(the_context.machine);
  the_context.current = false;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
  thread_context = (char *)ctx;
  REQUIRE(ctx && is_device(context_device()) && the_context.references > 0);
  the_context.current = true;
  return CUDA_SUCCESS;
}

int context_device(void) {
  return thread_context ? (int)(thread_context - handles) : 0;
}

CUresult cuCtxGetCurrent(CUcontext *pctx) {
  REQUIRE(initialised);
  *pctx = (CUcontext)thread_context;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
  REQUIRE(thread_context);
  *device = context_device();
  return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext ctx, unsigned long long *ctxId) {
  *ctxId = (unsigned long long)((char *)ctx - handles) + 1;
  return CUDA_SUCCESS;
}

CUresult cuCtxResetPersistingL2Cache(void) {
  ENTER();
  the_context.persisting_reset = true;
  return the_context.chip.arch >= 80 ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED;
}
