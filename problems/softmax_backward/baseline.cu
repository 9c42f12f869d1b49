// As PyTorch's: a warp for a short row and a block for a long one, with two passes over its 16-byte
// packs.
// @launch backward<<<rows, cols <= 1024 ? 32 : 512>>>(y, dy, dx, cols / 4)
struct alignas(16) Pack {
  float at[4];
};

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

__global__ void backward(const Pack *__restrict__ y, const Pack *__restrict__ dy,
                         Pack *__restrict__ dx, int packs) {
  y += blockIdx.x * packs, dy += blockIdx.x * packs, dx += blockIdx.x * packs;
  float dot = 0;
#pragma unroll 4
  for (int p = threadIdx.x; p < packs; p += blockDim.x) {
    Pack of_y = y[p], of_dy = dy[p];
    for (int e = 0; e < 4; e++) dot += of_y.at[e] * of_dy.at[e];
  }
  dot = block_sum(dot);
#pragma unroll 4
  for (int p = threadIdx.x; p < packs; p += blockDim.x) {
    Pack of_y = y[p], of_dy = dy[p];
    for (int e = 0; e < 4; e++) of_y.at[e] *= of_dy.at[e] - dot;
    dx[p] = of_y;
  }
}
