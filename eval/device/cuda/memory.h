// memory.h: allocations that can be hidden from a kernel, with nothing valid next to them.
//
//   | never mapped | slack |    data    | slack < 256 | never mapped |
//                  ^ base   ^ address                 ^ base + extent
//
// The data ends as near to the end of the mapping as its alignment allows, so that the hardware
// faults on most overruns. The slack is the guard band for the rest.
#pragma once

#include "eval/device/cuda/gpu.h"

struct Memory {
  Allocation data;
  CUdeviceptr base;
  size_t extent;
  CUmemGenericAllocationHandle pages;
  bool mapped;
  Memory *next;
};

// Learns how this GPU maps memory, or refuses one that cannot.
bool memory_prepare(Gpu *gpu, Error *err);

// Zeroed. Too little free memory is an error that does not lose the device.
Memory *memory_create(Gpu *gpu, size_t size, Error *err);

// `memory` may be NULL. No queued work may use it.
void memory_destroy(Gpu *gpu, Memory *memory);

// Maps it, if it is hidden.
bool memory_show(Gpu *gpu, Memory *memory, Error *err);

// Maps the bindings and the workspace, and hides all else.
bool memory_show_only(Gpu *gpu, const Binding *bindings, size_t count, Error *err);

// These two only queue the work.
bool memory_set(Gpu *gpu, CUdeviceptr address, uint8_t byte, size_t size, Error *err);
bool memory_copy(Gpu *gpu, Memory *to, Memory *from, Error *err);

// These two wait for it.
bool memory_write(Gpu *gpu, Memory *memory, size_t offset, Str bytes, Error *err);
bool memory_read(void *out, Gpu *gpu, Memory *memory, size_t offset, size_t size, Error *err);
