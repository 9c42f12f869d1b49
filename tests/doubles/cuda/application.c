// application.c: what a user's program and an exported launcher ask of the stand-in driver, and the
// judge does not: plain allocations and events.
#include <stdlib.h>

#include "tests/doubles/cuda/state.h"

enum { MAX_BLOCKS = 256, MAX_EVENTS = 256 };

typedef struct {
  CUdeviceptr address; // 0 if this slot is free
  size_t size;
  CUmemGenericAllocationHandle pages;
} DeviceBlock;

struct CUevent_st {
  bool timed;
  uint64_t nanoseconds; // for which kernels had run when it was recorded
  CUstream stream;      // on which it was last recorded
};

static DeviceBlock blocks[MAX_BLOCKS];
static uint64_t busy_nanoseconds;

static DeviceBlock *block_at(CUdeviceptr address) {
  for (DeviceBlock *block = blocks; block < blocks + MAX_BLOCKS; block++)
    if (block->address == address) return block;
  stand_in_refuse("an address", "to be that of an allocation");
}

static CUresult allocate(CUdeviceptr *dptr, size_t bytesize) {
  CUmemAllocationProp place = {CU_MEM_ALLOCATION_TYPE_PINNED,
                               .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
  CUmemAccessDesc access = {place.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  REQUIRE(bytesize);
  DeviceBlock *block = block_at(0);
  block->size = (bytesize + GRANULE - 1) / GRANULE * GRANULE;
  CUresult result = cuMemCreate(&block->pages, block->size, &place, 0);
  if (result) return result;
  REQUIRE(!cuMemAddressReserve(&block->address, block->size, 0, 0, 0) &&
          !cuMemMap(block->address, block->size, 0, block->pages, 0) &&
          !cuMemSetAccess(block->address, block->size, &access, 1));
  *dptr = block->address;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) {
  REQUIRE(stream_allows_unsafe_calls());
  return allocate(dptr, bytesize);
}

CUresult cuMemFree(CUdeviceptr dptr) {
  ENTER();
  DeviceBlock *block = block_at(dptr);
  REQUIRE(!cuMemUnmap(dptr, block->size) && !cuMemRelease(block->pages) &&
          !cuMemAddressFree(dptr, block->size));
  block->address = 0;
  return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *dptr, size_t bytesize, CUstream hStream) {
  REQUIRE(hStream);
  return allocate(dptr, bytesize);
}

// What a graph allocates stays, since a replay uses it.
CUresult cuMemFreeAsync(CUdeviceptr dptr, CUstream hStream) {
  if (stream_is_capturing(hStream)) return CUDA_SUCCESS;
  CUresult result = stream_drain(hStream);
  return result ? result : cuMemFree(dptr);
}

static void count_kernel(const KernelEvent *event) {
  busy_nanoseconds += event->end - event->start;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags) {
  ENTER();
  static struct CUevent_st events[MAX_EVENTS];
  static size_t count;
  REQUIRE(count < MAX_EVENTS && (Flags == 0 || Flags == CU_EVENT_DISABLE_TIMING));
  *phEvent = &events[count++];
  (*phEvent)->timed = !Flags;
  if (!Flags) stand_in_observe(count_kernel);
  return CUDA_SUCCESS;
}

CUresult cuEventRecordWithFlags(CUevent hEvent, CUstream hStream, unsigned flags) {
  ENTER();
  REQUIRE(flags == (stream_is_capturing(hStream) ? CU_EVENT_RECORD_EXTERNAL : 0));
  if (flags) return CUDA_SUCCESS;
  CUresult result = hEvent->timed ? stream_drain(hStream) : CUDA_SUCCESS;
  hEvent->nanoseconds = busy_nanoseconds;
  hEvent->stream = hStream;
  return result;
}

// Work runs only once it is waited for, so this runs the other stream's.
CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags) {
  ENTER();
  REQUIRE(Flags == (stream_is_capturing(hStream) ? CU_EVENT_WAIT_EXTERNAL : 0));
  return Flags || !hEvent->stream || hEvent->stream == hStream ? CUDA_SUCCESS
                                                               : stream_drain(hEvent->stream);
}

// The driver exports the first version too, whatever cuda.h calls by this name.
#undef cuEventElapsedTime
__attribute__((visibility("default"))) __typeof__(CUresult(float *, CUevent,
                                                           CUevent)) cuEventElapsedTime;

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd) {
  REQUIRE(hStart->timed && hEnd->timed);
  *pMilliseconds = (float)(hEnd->nanoseconds - hStart->nanoseconds) / 1e6f;
  return CUDA_SUCCESS;
}
