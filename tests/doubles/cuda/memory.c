// memory.c: the stand-in driver's virtual memory management, and its copies.
#include <stdlib.h>
#include <string.h>

#include "tests/doubles/cuda/state.h"

enum { MAX_OBJECTS = 4096, STALE_BYTE = 0x5A };

typedef struct {
  char *bytes; // NULL if this slot is free
  size_t size;
  int mappings;
} Pages;

// Reserved addresses, with at most one mapping.
typedef struct {
  CUdeviceptr start; // 0 if this slot is free
  size_t size;
  CUdeviceptr mapped_at;
  Pages *pages;
  bool accessible;
} Range;

static Pages all_pages[MAX_OBJECTS];
static Range ranges[MAX_OBJECTS];
static size_t bytes_in_use;
static CUdeviceptr next_address = MACHINE_FIRST_ADDRESS;

static size_t total_bytes(void) {
  return (size_t)stand_in_settings()->memory_mib * MIB;
}

static bool is_gpu(CUmemLocation location) {
  return location.type == CU_MEM_LOCATION_TYPE_DEVICE && location.id >= 0 &&
         location.id < stand_in_settings()->gpus;
}

static Pages *pages_of(CUmemGenericAllocationHandle handle) {
  REQUIRE(handle > 0 && handle <= MAX_OBJECTS && all_pages[handle - 1].bytes);
  return &all_pages[handle - 1];
}

static Range *range_around(CUdeviceptr address, size_t size) {
  for (Range *range = ranges; range < ranges + MAX_OBJECTS; range++)
    if (address >= range->start && address + size <= range->start + range->size) return range;
  stand_in_refuse("an address", "to be reserved");
}

static Range *whole_mapping(CUdeviceptr address, size_t size) {
  Range *range = range_around(address, size);
  REQUIRE(range->pages && address == range->mapped_at && size == range->pages->size);
  return range;
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
  ENTER();
  *total = total_bytes();
  *free = *total - bytes_in_use;
  return CUDA_SUCCESS;
}

static CUresult get_granularity(size_t *granularity, const CUmemAllocationProp *prop,
                                CUmemAllocationGranularity_flags option) {
  REQUIRE(prop->type == CU_MEM_ALLOCATION_TYPE_PINNED && is_gpu(prop->location));
  REQUIRE(option == CU_MEM_ALLOC_GRANULARITY_MINIMUM && stand_in_settings()->virtual_memory);
  *granularity = GRANULE;
  return CUDA_SUCCESS;
}

MAY_BE_MISSING(cuMemGetAllocationGranularity, get_granularity, damaged_driver);

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                     const CUmemAllocationProp *prop, unsigned long long flags) {
  ENTER();
  REQUIRE(prop->type == CU_MEM_ALLOCATION_TYPE_PINNED && is_gpu(prop->location));
  REQUIRE(size > 0 && size % GRANULE == 0 && flags == 0);
  size_t slot = 0;
  while (slot < MAX_OBJECTS && all_pages[slot].bytes) slot++;
  if (slot == MAX_OBJECTS || size > total_bytes() - bytes_in_use) return CUDA_ERROR_OUT_OF_MEMORY;
  all_pages[slot] = (Pages){memset(must_allocate(malloc(size)), STALE_BYTE, size), size, 0};
  bytes_in_use += size;
  the_context.objects++;
  *handle = slot + 1;
  return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  ENTER();
  Pages *pages = pages_of(handle);
  REQUIRE(pages->mappings == 0); // allowed, but the stand-in does not put off the freeing
  bytes_in_use -= pages->size;
  free(pages->bytes);
  *pages = (Pages){0};
  the_context.objects--;
  return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr *ptr, size_t size, size_t alignment, CUdeviceptr addr,
                             unsigned long long flags) {
  ENTER();
  REQUIRE(size > 0 && size % GRANULE == 0 && addr == 0 && flags == 0);
  REQUIRE(alignment == 0 || alignment == GRANULE);
  size_t slot = 0;
  while (slot < MAX_OBJECTS && ranges[slot].start) slot++;
  if (slot == MAX_OBJECTS) return CUDA_ERROR_OUT_OF_MEMORY;
  ranges[slot] = (Range){.start = *ptr = next_address, .size = size};
  next_address += size;
  the_context.objects++;
  return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr ptr, size_t size) {
  ENTER();
  Range *range = range_around(ptr, size);
  REQUIRE(size == range->size && !range->pages);
  *range = (Range){0};
  the_context.objects--;
  return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr ptr, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags) {
  ENTER();
  Range *range = range_around(ptr, size);
  Pages *pages = pages_of(handle);
  REQUIRE(ptr % GRANULE == 0 && size == pages->size && offset == 0 && flags == 0 && !range->pages);
  range->pages = pages;
  range->mapped_at = ptr;
  pages->mappings++;
  return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr ptr, size_t size, const CUmemAccessDesc *desc, size_t count) {
  ENTER();
  Range *range = whole_mapping(ptr, size);
  REQUIRE(count == 1 && is_gpu(desc->location));
  REQUIRE(desc->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  if (!range->accessible)
    REQUIRE(machine_map(the_context.machine, ptr, range->pages->bytes, size, true));
  range->accessible = true;
  return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr ptr, size_t size) {
  ENTER();
  REQUIRE(stand_in_is_idle());
  Range *range = whole_mapping(ptr, size);
  if (range->accessible) machine_unmap(the_context.machine, ptr);
  range->pages->mappings--;
  *range = (Range){.start = range->start, .size = range->size};
  return CUDA_SUCCESS;
}

char *stand_in_view(CUdeviceptr address, size_t size) {
  char *accessible = machine_view(the_context.machine, address, size);
  REQUIRE(accessible);
  return accessible;
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream) {
  ENTER();
  stream_submit(hStream,
                &(Work){WORK_SET, .to = stand_in_view(dstDevice, N), .byte = uc, .size = N});
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
  ENTER();
  stream_submit(hStream, &(Work){WORK_COPY, .to = stand_in_view(dstDevice, ByteCount),
                                 .from = stand_in_view(srcDevice, ByteCount), .size = ByteCount});
  return CUDA_SUCCESS;
}

// With pageable memory these may wait for the stream, or may not. This one does.
CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream) {
  ENTER();
  CUresult result = stream_drain(hStream);
  if (result == CUDA_SUCCESS) memcpy(stand_in_view(dstDevice, ByteCount), srcHost, ByteCount);
  return result;
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream) {
  ENTER();
  REQUIRE(!stand_in_settings()->largest_read ||
          (long)ByteCount <= stand_in_settings()->largest_read);
  stream_submit(hStream, &(Work){WORK_COPY, .to = dstHost,
                                 .from = stand_in_view(srcDevice, ByteCount), .size = ByteCount});
  return CUDA_SUCCESS;
}
