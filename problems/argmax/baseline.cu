// As PyTorch's reduction: a block of 512 a row, wide reads, and a value and a column for each
// comparison.
// @launch argmax<<<rows, 512>>>(x, best, cols / 8)
#include <cuda_bf16.h>

struct alignas(16) Pack {
  __nv_bfloat16 at[8];
};

struct Entry {
  float value = -INFINITY;
  int column = 0;
};

__device__ Entry warp_best(Entry top) {
  for (int offset = 16; offset > 0; offset /= 2) {
    Entry other = {__shfl_down_sync(~0u, top.value, offset),
                   __shfl_down_sync(~0u, top.column, offset)};
    if (other.value > top.value) top = other;
  }
  return top;
}

__global__ void argmax(const Pack *__restrict__ x, int *best, int packs) {
  __shared__ float values[16];
  __shared__ int columns[16];
  Entry top;
#pragma unroll 4
  for (int p = threadIdx.x; p < packs; p += 512) {
    Pack pack = x[blockIdx.x * packs + p];
    for (int e = 0; e < 8; e++)
      if ((float)pack.at[e] > top.value) top = {pack.at[e], 8 * p + e};
  }
  top = warp_best(top);
  if (threadIdx.x % 32 == 0) values[threadIdx.x / 32] = top.value, columns[threadIdx.x / 32] = top.column;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  top = warp_best({values[threadIdx.x % 16], columns[threadIdx.x % 16]});
  if (threadIdx.x == 0) best[blockIdx.x] = top.column;
}
