// common.cu: what the harness's kernels share. harness.c joins this folder's files.

using u64 = unsigned long long;

// Calls `body(i)` for each i below `count`, spread over the grid.
template <class Body> __device__ void for_each(u64 count, Body body) {
  u64 stride = (u64)gridDim.x * HARNESS_BLOCK;
#pragma unroll 1
  for (u64 i = (u64)blockIdx.x * HARNESS_BLOCK + threadIdx.x; i < count; i += stride) body(i);
}
