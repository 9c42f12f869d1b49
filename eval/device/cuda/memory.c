#include "eval/device/cuda/memory.h"

#include <stdlib.h>

enum { ALIGNMENT = 256 };

// Unmapped address space on each side: more than a 32-bit index that is a few rows off reaches.
#define MOAT_BYTES (256 * MIB)

static size_t round_up(size_t size, size_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

static CUmemLocation location(const Gpu *gpu) {
  return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = gpu->handle};
}

static CUmemAllocationProp properties(const Gpu *gpu) {
  return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = location(gpu)};
}

static size_t moat(const Gpu *gpu) {
  return round_up(MOAT_BYTES, gpu->granule);
}

bool memory_prepare(Gpu *gpu, Error *err) {
  int supported;
  CUmemAllocationProp wanted = properties(gpu);
  if (!gpu_attribute(&supported, gpu, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, err))
    return false;
  if (!supported)
    return FAIL(
        err, ERROR_ENVIRONMENT,
        "%s lacks virtual memory management, which hides the expected outputs from a kernel; on a "
        "virtual GPU, turn on unified memory",
        gpu->device.info.id);
  return CALL(gpu, err, cuMemGetAllocationGranularity, &gpu->granule, &wanted,
              CU_MEM_ALLOC_GRANULARITY_MINIMUM);
}

static bool does_not_fit(Gpu *gpu, size_t size, Error *err) {
  size_t available, total;
  return CALL(gpu, err, cuMemGetInfo, &available, &total) &&
         FAIL(err, ERROR_ENVIRONMENT,
              "%s is out of memory: %.1f MiB do not fit in the %.1f MiB that are free of %.1f MiB; "
              "use a smaller workload, or end what else uses the GPU",
              gpu->device.info.id, (double)size / MIB, (double)available / MIB,
              (double)total / MIB);
}

static bool acquire(Gpu *gpu, Memory *memory, Error *err) {
  size_t size = memory->data.size;
  if (size > SIZE_MAX / 2) return does_not_fit(gpu, size, err);
  CUmemAllocationProp wanted = properties(gpu);
  size_t extent = round_up(MAX(size, 1), gpu->granule);
  CUresult result = gpu->driver.api.cuMemCreate(&memory->pages, extent, &wanted, 0);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return does_not_fit(gpu, size, err);
  if (!gpu_check(gpu, result, "cuMemCreate", err)) return false;
  memory->extent = extent;
  CUdeviceptr range;
  if (!CALL(gpu, err, cuMemAddressReserve, &range, extent + 2 * moat(gpu), gpu->granule, 0, 0))
    return false;
  memory->base = range + moat(gpu);
  memory->data.address = memory->base + extent - round_up(size, ALIGNMENT);
  return true;
}

Memory *memory_create(Gpu *gpu, size_t size, Error *err) {
  Memory *memory = must_allocate(malloc(sizeof *memory));
  *memory = (Memory){.data.size = size, .next = gpu->memories};
  gpu->memories = memory;
  if (acquire(gpu, memory, err) && memory_show(gpu, memory, err) &&
      memory_set(gpu, memory->base, 0, memory->extent, err) && gpu_finish(gpu, err))
    return memory;
  memory_destroy(gpu, memory);
  return NULL;
}

static bool hide(Gpu *gpu, Memory *memory, Error *err) {
  if (!memory->mapped) return true;
  memory->mapped = false;
  return CALL(gpu, err, cuMemUnmap, memory->base, memory->extent);
}

static bool give_back(Gpu *gpu, Memory *memory, Error *err) {
  return hide(gpu, memory, err) && CALL(gpu, err, cuMemRelease, memory->pages) &&
         CALL(gpu, err, cuMemAddressFree, memory->base - moat(gpu), memory->extent + 2 * moat(gpu));
}

void memory_destroy(Gpu *gpu, Memory *memory) {
  if (!memory) return;
  Error ignored; // a failure loses the device, which the next operation reports
  if (memory->extent && !gpu->device.lost) give_back(gpu, memory, &ignored);
  Memory **link = &gpu->memories;
  while (*link != memory) link = &(*link)->next;
  *link = memory->next;
  free(memory);
}

bool memory_show(Gpu *gpu, Memory *memory, Error *err) {
  if (memory->mapped) return true;
  CUmemAccessDesc access = {.location = location(gpu), .flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  memory->mapped = CALL(gpu, err, cuMemMap, memory->base, memory->extent, 0, memory->pages, 0) &&
                   CALL(gpu, err, cuMemSetAccess, memory->base, memory->extent, &access, 1);
  return memory->mapped;
}

bool memory_show_only(Gpu *gpu, const Binding *bindings, size_t count, Error *err) {
  if (!gpu_finish(gpu, err)) return false;
  for (Memory *memory = gpu->memories; memory; memory = memory->next) {
    bool wanted = memory == gpu->workspace;
    for (size_t i = 0; i < count; i++) wanted |= bindings[i].memory == &memory->data;
    if (!(wanted ? memory_show : hide)(gpu, memory, err)) return false;
  }
  return true;
}

bool memory_set(Gpu *gpu, CUdeviceptr address, uint8_t byte, size_t size, Error *err) {
  return !size || CALL(gpu, err, cuMemsetD8Async, address, byte, size, gpu->stream);
}

bool memory_copy(Gpu *gpu, Memory *to, Memory *from, Error *err) {
  if (!to->data.size) return true;
  return memory_show(gpu, to, err) && memory_show(gpu, from, err) &&
         CALL(gpu, err, cuMemcpyDtoDAsync, to->data.address, from->data.address, to->data.size,
              gpu->stream);
}

static bool reach(Gpu *gpu, Memory *memory, size_t offset, size_t size, Error *err) {
  if (offset > memory->data.size || size > memory->data.size - offset)
    return FAIL(err, ERROR_ENVIRONMENT, "%zu bytes at %zu lie outside an allocation of %zu", size,
                offset, memory->data.size);
  // A copy with the host's own memory blocks, so the wait that can time out comes first.
  return gpu_finish(gpu, err) && memory_show(gpu, memory, err);
}

bool memory_write(Gpu *gpu, Memory *memory, size_t offset, Str bytes, Error *err) {
  if (!bytes.size) return true;
  return reach(gpu, memory, offset, bytes.size, err) &&
         CALL(gpu, err, cuMemcpyHtoDAsync, memory->data.address + offset, bytes.data, bytes.size,
              gpu->stream) &&
         gpu_finish(gpu, err);
}

bool memory_read(void *out, Gpu *gpu, Memory *memory, size_t offset, size_t size, Error *err) {
  if (!size) return true;
  return reach(gpu, memory, offset, size, err) &&
         CALL(gpu, err, cuMemcpyDtoHAsync, out, memory->data.address + offset, size, gpu->stream) &&
         gpu_finish(gpu, err);
}
