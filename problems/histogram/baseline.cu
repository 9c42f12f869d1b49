// As CUB's histogram: resident blocks read 16 pixels a thread, count them in a histogram of their
// own in shared memory, and add that to the whole.
// @zero counts
// @launch histogram<<<min(cdiv(n, 8192), 4 * sm_count), 512>>>(pixels, counts, n)
__global__ void histogram(const unsigned char *__restrict__ pixels, int *counts, int n) {
  __shared__ int own[256];
  const int thread = blockIdx.x * 512 + threadIdx.x, tail = n / 16 * 16 + thread;
  if (threadIdx.x < 256) own[threadIdx.x] = 0;
  __syncthreads();
  for (int p = thread; p < n / 16; p += gridDim.x * 512) {
    uint4 pack = ((const uint4 *)pixels)[p];
    const unsigned words[] = {pack.x, pack.y, pack.z, pack.w};
#pragma unroll
    for (int i = 0; i < 16; i++) atomicAdd(&own[words[i / 4] >> i % 4 * 8 & 255], 1);
  }
  if (tail < n) atomicAdd(&own[pixels[tail]], 1);
  __syncthreads();
  if (threadIdx.x < 256) atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}
