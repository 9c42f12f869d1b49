// common.cu: what the harness's kernels share. harness.c joins this folder's files.

using u64 = unsigned long long;

// Calls `body(i)` for each i below `count`, spread over the grid.
template <class Body> __device__ void for_each(u64 count, Body body) {
  u64 stride = (u64)gridDim.x * HARNESS_BLOCK;
#pragma unroll 1
  for (u64 i = (u64)blockIdx.x * HARNESS_BLOCK + threadIdx.x; i < count; i += stride) body(i);
}

// SplitMix64's finaliser, and its stream, as in base/rng.h.
__device__ u64 mix(u64 z) {
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9ull;
  z = (z ^ z >> 27) * 0x94D049BB133111EBull;
  return z ^ z >> 31;
}

__device__ u64 random_at(u64 seed, u64 index) {
  return mix(seed + (index + 1) * 0x9E3779B97F4A7C15ull);
}
