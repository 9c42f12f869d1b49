// As the fused kernel of inference servers: a block a row, in 16-byte packs. The first pass adds and
// sums the squares; the second reads the residual back.
// @launch add_rmsnorm<<<rows, rows < 256 ? 1024 : 256>>>(x, residual, weight, cols / 8, eps)
#include <cuda_bf16.h>

struct alignas(16) Pack {
  __nv_bfloat16 at[8];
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

__global__ void add_rmsnorm(Pack *__restrict__ x, Pack *__restrict__ residual,
                            const Pack *__restrict__ weight, int packs, float eps) {
  x += blockIdx.x * packs, residual += blockIdx.x * packs;
  float squares = 0;
  for (int p = threadIdx.x; p < packs; p += blockDim.x) {
    Pack a = x[p], b = residual[p];
    for (int e = 0; e < 8; e++) {
      float sum = (float)a.at[e] + (float)b.at[e];
      b.at[e] = sum, squares += sum * sum;
    }
    residual[p] = b;
  }
  const float scale = rsqrtf(block_sum(squares) / (8 * packs) + eps);
  for (int p = threadIdx.x; p < packs; p += blockDim.x) {
    Pack pack = residual[p], gain = weight[p];
    for (int e = 0; e < 8; e++) pack.at[e] = (float)gain.at[e] * (float)pack.at[e] * scale;
    x[p] = pack;
  }
}
