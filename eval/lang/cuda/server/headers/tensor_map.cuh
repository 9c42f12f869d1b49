// <cuda.h> is the driver's interface, for hosts. All that a kernel needs of it is this type.
#pragma once

#include <kernelite/runtime.cuh>

typedef struct alignas(64) CUtensorMap_st {
  unsigned long long opaque[16];
} CUtensorMap;
