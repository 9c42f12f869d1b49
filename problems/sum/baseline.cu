// As PyTorch's reduction: resident blocks of 512 stride over 16-byte packs with four sums a thread,
// and meet in global memory, which is cleared first.
// @zero total
// @launch sum<<<min(cdiv(n, 8192), 4 * sm_count), 512>>>(x, total, n)
__device__ float warp_sum(float value) {
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_xor_sync(~0u, value, offset);
  return value;
}

// A kernel may call this once.
__device__ float block_sum(float value) {
  __shared__ float of_warp[32];
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  return warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? of_warp[threadIdx.x % 32] : 0);
}

__global__ void sum(const float *__restrict__ x, float *total, int n) {
  const int thread = blockIdx.x * 512 + threadIdx.x, tail = n / 4 * 4 + thread;
  float4 sums = {tail < n ? x[tail] : 0};
#pragma unroll 4
  for (int p = thread; p < n / 4; p += gridDim.x * 512) {
    float4 v = ((const float4 *)x)[p];
    sums.x += v.x, sums.y += v.y, sums.z += v.z, sums.w += v.w;
  }
  float share = block_sum(sums.x + sums.y + sums.z + sums.w);
  if (threadIdx.x == 0) atomicAdd(total, share);
}
