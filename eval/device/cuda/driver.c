#include "eval/device/cuda/driver.h"

enum { OLDEST_DRIVER = 12000 };

// Errors that the 12.0 headers do not name.
#define ERROR_TENSOR_MEMORY_LEAK ((CUresult)721)

static const DriverFault blames[] = {
    {CUDA_ERROR_ILLEGAL_ADDRESS, VERDICT_FAULT, true, "accessed memory out of bounds"},
    {CUDA_ERROR_MISALIGNED_ADDRESS, VERDICT_FAULT, true, "accessed a misaligned address"},
    {CUDA_ERROR_INVALID_ADDRESS_SPACE, VERDICT_FAULT, true,
     "used an address in a memory space that its instruction does not take"},
    {CUDA_ERROR_ASSERT, VERDICT_FAULT, true, "failed an assertion"},
    {CUDA_ERROR_HARDWARE_STACK_ERROR, VERDICT_FAULT, true, "overran its stack"},
    {CUDA_ERROR_ILLEGAL_INSTRUCTION, VERDICT_FAULT, true,
     "executed an illegal instruction, such as a barrier with a bad count"},
    {CUDA_ERROR_INVALID_PC, VERDICT_FAULT, true, "jumped to an invalid address"},
    {CUDA_ERROR_LAUNCH_FAILED, VERDICT_FAULT, true, "trapped, or made an invalid access"},
    {ERROR_TENSOR_MEMORY_LEAK, VERDICT_FAULT, true, "ended without freeing its tensor memory"},
    {CUDA_ERROR_LAUNCH_TIMEOUT, VERDICT_TIMEOUT, true,
     "ran for longer than a GPU that drives a display allows"},
    {CUDA_ERROR_INVALID_VALUE, VERDICT_FAULT, false,
     "cannot be launched with this grid, block and shared memory"},
    {CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, VERDICT_FAULT, false,
     "needs more registers for a block than an SM has"},
    {CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, VERDICT_FAULT, false,
     "is cooperative, but not all of its blocks fit at once: at most occupancy * sm_count do, "
     "and fewer in clusters"},
    {CUDA_ERROR_INVALID_CLUSTER_SIZE, VERDICT_FAULT, false,
     "has a cluster that is too large, or that does not divide the grid"},
};

static const struct {
  CUresult result;
  const char *fix;
} fixes[] = {
    {CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, "the driver was updated while it was loaded: reboot"},
    {CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE,
     "take the toolkit's compat folder off LD_LIBRARY_PATH"},
    {CUDA_ERROR_SYSTEM_NOT_READY, "start nvidia-fabricmanager"},
    {CUDA_ERROR_DEVICE_UNAVAILABLE,
     "another process holds the GPU, which is in exclusive mode: see nvidia-smi"},
    {CUDA_ERROR_OUT_OF_MEMORY, "see with nvidia-smi what else uses the GPU's memory"},
    {CUDA_ERROR_ECC_UNCORRECTABLE, "the GPU's memory is failing: see nvidia-smi -q -d ECC"},
    {CUDA_ERROR_NO_BINARY_FOR_GPU, "this GPU needs another version of the toolkit"},
    {CUDA_ERROR_UNKNOWN, "check that nvidia-smi works, and run `nvidia-modprobe -u -c 0`, which "
                         "the driver cannot do from a sandbox"},
};

const DriverFault *driver_blame(CUresult result) {
  for (size_t i = 0; i < COUNT(blames); i++)
    if (blames[i].result == result) return &blames[i];
  return NULL;
}

static const char *fix_for(CUresult result) {
  for (size_t i = 0; i < COUNT(fixes); i++)
    if (fixes[i].result == result) return fixes[i].fix;
  return "";
}

void driver_error(Error *err, const Driver *driver, const char *call, CUresult result) {
  const char *name = NULL, *text = NULL, *fix = fix_for(result);
  driver->api.cuGetErrorName(result, &name);
  driver->api.cuGetErrorString(result, &text);
  error_set(err, ERROR_ENVIRONMENT, "%s failed: %s (%s, %d)%s%s", call, text ? text : "no reason",
            name ? name : "an unknown error", (int)result, *fix ? "; " : "", fix);
}

// All that a driver of any age, or the toolkit's stub, is asked before it is known to be usable.
#define FIRST_FUNCTIONS(X) X(cuInit) X(cuDriverGetVersion)
typedef struct {
  FIRST_FUNCTIONS(LIBRARY_FIELD)
} FirstApi;

static bool bind_driver(void *table, void *library, const char *const *symbols, Error *err) {
  if (library_bind(table, library, symbols, err)) return true;
  error_prefix(err, "libcuda.so.1 is damaged, so install NVIDIA's driver again: ");
  return false;
}

static bool absent(Error *err, const char *why) {
  error_set(err, ERROR_ENVIRONMENT, "%s", why);
  return true;
}

static bool start(Driver *driver, void *library, Error *err) {
  static const char *const first_symbols[] = {FIRST_FUNCTIONS(LIBRARY_SYMBOL) NULL};
  static const char *const symbols[] = {DRIVER_FUNCTIONS(LIBRARY_SYMBOL) NULL};
  FirstApi first;
  if (!bind_driver(&first, library, first_symbols, err)) return false;
  CUresult result = first.cuInit(0);
  if (result == CUDA_ERROR_STUB_LIBRARY)
    return absent(err, "libcuda.so.1 is the toolkit's stub, not NVIDIA's driver");
  if (result == CUDA_ERROR_NO_DEVICE)
    return absent(err, "NVIDIA's driver finds no GPU: see nvidia-smi and CUDA_VISIBLE_DEVICES");
  if (first.cuDriverGetVersion(&driver->version) == CUDA_SUCCESS && driver->version < OLDEST_DRIVER)
    return FAIL(err, ERROR_ENVIRONMENT,
                "NVIDIA's driver runs CUDA %d.%d at most; update it to release 525 or later",
                driver->version / 1000, driver->version % 1000 / 10);
  if (!bind_driver(&driver->api, library, symbols, err)) return false;
  if (result == CUDA_SUCCESS) result = driver->api.cuDeviceGetCount(&driver->gpu_count);
  if (result == CUDA_SUCCESS) return driver->gpu_count || absent(err, "there is no NVIDIA GPU");
  driver_error(err, driver, "cuInit", result);
  return false;
}

bool driver_open(Driver *out, Error *err) {
  *out = (Driver){0};
  void *library = library_open("libcuda.so.1", err);
  return library ? start(out, library, err)
                 : absent(err, "there is no NVIDIA driver (libcuda.so.1)");
}
