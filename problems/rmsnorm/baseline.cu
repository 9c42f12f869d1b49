// As PyTorch's vectorised norm: a block a row, and two passes over its 16-byte packs.
// @launch rmsnorm<4><<<rows, 256>>>(x, weight, y, cols, eps) if cols % 4 == 0
// @launch rmsnorm<1><<<rows, 256>>>(x, weight, y, cols, eps) if cols % 4 != 0
template <int WIDTH> struct alignas(4 * WIDTH) Pack {
  float at[WIDTH];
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

template <int WIDTH>
__global__ void rmsnorm(const Pack<WIDTH> *__restrict__ x, const Pack<WIDTH> *__restrict__ weight,
                        Pack<WIDTH> *__restrict__ y, int cols, float eps) {
  const int packs = cols / WIDTH;
  x += blockIdx.x * packs, y += blockIdx.x * packs;
  float squares = 0;
  for (int p = threadIdx.x; p < packs; p += 256) {
    Pack<WIDTH> pack = x[p];
    for (float value : pack.at) squares += value * value;
  }
  const float scale = rsqrtf(block_sum(squares) / cols + eps);
  for (int p = threadIdx.x; p < packs; p += 256) {
    Pack<WIDTH> pack = x[p], gain = weight[p];
    for (int e = 0; e < WIDTH; e++) pack.at[e] *= scale * gain.at[e];
    y[p] = pack;
  }
}
