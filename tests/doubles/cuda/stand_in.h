// stand_in.h: what the stand-in driver shares with the stand-ins for NVIDIA's other libraries.
#pragma once

#include "eval/counters.h"
#include "tests/doubles/cuda/settings.h"

// All that NVIDIA's headers declare, and all below, is exported.
#pragma GCC visibility push(default)
#include <cuda.h>

const Settings *stand_in_settings(void);

// Aborts unless the caller kept to the documentation.
#define REQUIRE(condition) ((condition) ? (void)0 : stand_in_refuse(__func__, #condition))
_Noreturn void stand_in_refuse(const char *function, const char *condition);

// Defines the function `name` as `body`. While the setting is on, dlsym does not find it.
// NOLINTBEGIN(bugprone-macro-parentheses): names and a type
#define MAY_BE_MISSING(name, body, setting)                                                        \
  __attribute__((used)) static __typeof__(name) *find_##body(void) {                               \
    return stand_in_settings()->setting ? NULL : (body);                                           \
  }                                                                                                \
  __typeof__(name)(name) __attribute__((ifunc("find_" #body)))
// NOLINTEND(bugprone-macro-parentheses)

typedef struct {
  uint64_t start, end; // nanoseconds on the GPU's own clock
  bool in_graph;
  Counters counters;
  const char *name; // may be NULL
} KernelEvent;

// Has `observer` called after each kernel.
void stand_in_observe(void (*observer)(const KernelEvent *event));

// A host kernel of so many nanoseconds is a library's memset, which is a kernel only in a graph.
enum { STAND_IN_MEMSET = 500 };

// For a library: queues, or captures, a kernel of that time. `body`, which may be NULL, does its
// work on a copy of `argument`.
void stand_in_host_kernel(CUstream stream, uint64_t nanoseconds, void (*body)(const void *argument),
                          const void *argument, size_t size);

// The host's view of device memory, which must be accessible.
char *stand_in_view(CUdeviceptr address, size_t size);

// Whether all queued work has ended.
bool stand_in_is_idle(void);

// Of the machine's `index`th GPU, whatever CUDA_VISIBLE_DEVICES says.
CUuuid stand_in_uuid(int index);

#pragma GCC visibility pop
