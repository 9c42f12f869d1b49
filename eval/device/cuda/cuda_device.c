#include "eval/device/cuda/cuda_device.h"

#include <stdio.h>
#include <stdlib.h>

#include "eval/device/cuda/facts.h"
#include "eval/device/cuda/harness.h"
#include "eval/device/cuda/module.h"
#include "eval/device/cuda/run.h"
#include "eval/device/cuda/tensor.h"

static void close_device(Device *device) {
  Gpu *gpu = (Gpu *)device;
  Error ignored;
  while (gpu->memories) memory_destroy(gpu, gpu->memories);
  for (size_t i = 0; i < COUNT(gpu->harness); i++) module_unload(gpu, gpu->harness[i]);
  if (!device->lost) {
    vendor_close(&gpu->vendor);
    trace_enable(&gpu->trace, false, &ignored);
    if (gpu->stream) gpu->driver.api.cuStreamDestroy(gpu->stream);
    if (gpu->context) gpu->driver.api.cuDevicePrimaryCtxRelease(gpu->handle);
  }
  monitor_close(&gpu->monitor);
  gpu_lock_close(&gpu->lock);
  arena_free(&gpu->arena);
  free(gpu);
}

static bool load(Module **out, Finding *finding, Device *device, const Binary *binary, Error *err) {
  Gpu *gpu = (Gpu *)device;
  return gpu_enter(gpu, err) && gpu_leave(gpu, module_load(out, finding, gpu, binary, err), err);
}

static void unload(Device *device, Module *module) {
  module_unload((Gpu *)device, module);
}

static bool occupancy(int *out, Device *device, Module *module, size_t entry, uint32_t threads,
                      uint32_t shared_bytes, Error *err) {
  return module_occupancy(out, (Gpu *)device, module, entry, threads, shared_bytes, err);
}

static Allocation *allocate(Device *device, size_t size, Error *err) {
  Gpu *gpu = (Gpu *)device;
  if (!gpu_enter(gpu, err)) return NULL;
  Memory *memory = memory_create(gpu, size, err);
  return gpu_leave(gpu, memory, err) ? &memory->data : NULL;
}

static void release(Device *device, Allocation *memory) {
  memory_destroy((Gpu *)device, (Memory *)memory);
}

static bool fill_memory(Device *device, Allocation *memory, const Fill *fill, Error *err) {
  Gpu *gpu = (Gpu *)device;
  return gpu_enter(gpu, err) && gpu_leave(gpu, tensor_fill(gpu, (Memory *)memory, fill, err), err);
}

static bool write_memory(Device *device, Allocation *memory, size_t offset, Str bytes, Error *err) {
  Gpu *gpu = (Gpu *)device;
  return gpu_enter(gpu, err) &&
         gpu_leave(gpu, memory_write(gpu, (Memory *)memory, offset, bytes, err), err);
}

static bool read_memory(void *out, Device *device, Allocation *memory, size_t offset, size_t size,
                        Error *err) {
  Gpu *gpu = (Gpu *)device;
  return gpu_enter(gpu, err) &&
         gpu_leave(gpu, memory_read(out, gpu, (Memory *)memory, offset, size, err), err);
}

static bool run(Finding *finding, Device *device, const RunRequest *request, Error *err) {
  Gpu *gpu = (Gpu *)device;
  return gpu_enter(gpu, err) && gpu_leave(gpu, gpu_run(finding, gpu, request, err), err);
}

static bool time_run(GpuTiming *out, Arena *arena, Device *device, const RunRequest *request,
                     CacheState cache, Error *err) {
  Gpu *gpu = (Gpu *)device;
  return gpu_enter(gpu, err) && gpu_leave(gpu, gpu_time(out, arena, gpu, request, cache, err), err);
}

static bool profile(GpuProfile *out, Arena *arena, Device *device, const RunRequest *request,
                    CacheState cache, Error *err) {
  Gpu *gpu = (Gpu *)device;
  return gpu_enter(gpu, err) &&
         gpu_leave(gpu, gpu_profile(out, arena, gpu, request, cache, err), err);
}

static bool copy(Device *device, Allocation *to, Allocation *from, Error *err) {
  Gpu *gpu = (Gpu *)device;
  return gpu_enter(gpu, err) &&
         gpu_leave(gpu, memory_copy(gpu, (Memory *)to, (Memory *)from, err), err);
}

static bool compare(Agreement *out, Device *device, const Comparison *comparison, Error *err) {
  Gpu *gpu = (Gpu *)device;
  return gpu_enter(gpu, err) && gpu_leave(gpu, tensor_compare(out, gpu, comparison, err), err);
}

static bool summarize(Magnitudes *out, Device *device, const Comparison *tensor, Error *err) {
  Gpu *gpu = (Gpu *)device;
  return gpu_enter(gpu, err) && gpu_leave(gpu, tensor_summarize(out, gpu, tensor, err), err);
}

static bool widen(Device *device, const Comparison *tensor, const Comparison *other, Error *err) {
  Gpu *gpu = (Gpu *)device;
  return gpu_enter(gpu, err) && gpu_leave(gpu, tensor_widen(gpu, tensor, other, err), err);
}

static bool lend(GpuTiming *conditions, Device *device, bool (*work)(void *, Error *),
                 void *context, Error *err) {
  Gpu *gpu = (Gpu *)device;
  if (!gpu_enter(gpu, err)) return false;
  unsigned clock_mhz = conditions ? monitor_clock_mhz(&gpu->monitor) : 0;
  bool ok = work(context, err);
  if (conditions) {
    conditions->clock_mhz = clock_mhz;
    conditions->disturbance =
        monitor_disturbance(&gpu->monitor, clock_mhz, device->has_idle_python);
  }
  return gpu_leave(gpu, ok, err);
}

static const DeviceOps ops = {.close = close_device,
                              .load = load,
                              .unload = unload,
                              .occupancy = occupancy,
                              .allocate = allocate,
                              .release = release,
                              .fill = fill_memory,
                              .write = write_memory,
                              .read = read_memory,
                              .run = run};

static const GpuOps gpu_ops = {.time = time_run,
                               .profile = profile,
                               .copy = copy,
                               .compare = compare,
                               .summarize = summarize,
                               .widen = widen,
                               .lend = lend};

bool cuda_count(int *out, Error *err) {
  Driver driver;
  bool ok = driver_open(&driver, err);
  *out = driver.gpu_count;
  return ok;
}

static const char *format_uuid(Arena *arena, CUuuid uuid) {
  Buffer text = {.arena = arena};
  buffer_puts(&text, "GPU");
  for (size_t i = 0; i < sizeof uuid.bytes; i++) {
    const char *dash = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "";
    buffer_printf(&text, "%s%02x", dash, (uint8_t)uuid.bytes[i]);
  }
  return buffer_text(&text);
}

const char *cuda_uuid(const Device *device) {
  return ((const Gpu *)device)->uuid;
}

static bool find_gpu(Gpu *gpu, int ordinal, Error *err) {
  static const char *const device_nodes[] = {"/dev/nvidiactl", "/dev/dxg", NULL};
  if (!driver_open(&gpu->driver, err) || !gpu->driver.gpu_count) return false;
  if (ordinal < 0 || ordinal >= gpu->driver.gpu_count)
    return FAIL(err, ERROR_ENVIRONMENT, "there is no %s: the last GPU here is cuda:%d",
                gpu->device.info.id, gpu->driver.gpu_count - 1);
  CUuuid uuid;
  if (!CALL(gpu, err, cuDeviceGet, &gpu->handle, ordinal) ||
      !CALL(gpu, err, cuDeviceGetUuid, &uuid, gpu->handle))
    return false;
  gpu->uuid = format_uuid(&gpu->arena, uuid);
  gpu->lock = gpu_lock_open(device_nodes, (Str){uuid.bytes, sizeof uuid.bytes});
  return true;
}

static bool make_context(Gpu *gpu, Error *err) {
  return CALL(gpu, err, cuDevicePrimaryCtxRetain, &gpu->context, gpu->handle) &&
         CALL(gpu, err, cuCtxSetCurrent, gpu->context) &&
         CALL(gpu, err, cuStreamCreate, &gpu->stream, CU_STREAM_NON_BLOCKING);
}

static bool equip(Gpu *gpu, const CudaConfig *config, Error *err) {
  gpu->vendor.driver_version = gpu->driver.version;
  gpu->vendor.folder = text_copy(&gpu->arena, config->libraries ? config->libraries : "");
  monitor_open(&gpu->monitor, gpu->uuid, err); // times can do without
  if (!facts_read(gpu, config->clock_mhz, err) || !memory_prepare(gpu, err) ||
      !harness_open(gpu, err))
    return false;
  if (config->bandwidth > 0) gpu->device.info.chip.bandwidth = config->bandwidth;
  return config->bandwidth > 0 || facts_measure_bandwidth(gpu, err);
}

Device *cuda_open(const CudaConfig *config, Error *err) {
  Gpu *gpu = must_allocate(malloc(sizeof *gpu));
  *gpu = (Gpu){.device = {.ops = &ops, .gpu = &gpu_ops, .info.measured = true},
               .lock.fd = -1,
               .compiler = config->compiler};
  snprintf(gpu->device.info.id, sizeof gpu->device.info.id, "cuda:%d", config->ordinal);
  if (find_gpu(gpu, config->ordinal, err) &&
      trace_open(&gpu->trace, config->cupti, gpu->driver.version, err) && gpu_enter(gpu, err) &&
      make_context(gpu, err) && gpu_leave(gpu, equip(gpu, config, err), err))
    return &gpu->device;
  close_device(&gpu->device);
  return NULL;
}
