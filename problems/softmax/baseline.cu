// As PyTorch's softmax: a warp holds a short row in registers, and a block makes three passes over
// the 16-byte packs of a long one.
// @launch by_warp<<<cdiv(rows, 4), dim3(32, 4)>>>(x, y, rows, cols) if cols <= 1024
// @launch by_block<4><<<rows, 1024>>>(x, y, cols / 4) if cols > 1024 && cols % 4 == 0
// @launch by_block<1><<<rows, 1024>>>(x, y, cols) if cols > 1024 && cols % 4 != 0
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

__device__ float warp_max(float value) {
  for (int offset = 16; offset > 0; offset /= 2)
    value = fmaxf(value, __shfl_xor_sync(~0u, value, offset));
  return value;
}

// A kernel may call this once.
__device__ float block_max(float value) {
  __shared__ float of_warp[32];
  value = warp_max(value);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  return warp_max(threadIdx.x % 32 < blockDim.x / 32 ? of_warp[threadIdx.x % 32] : -INFINITY);
}

__global__ void by_warp(const float *__restrict__ x, float *__restrict__ y, int rows, int cols) {
  const int r = blockIdx.x * 4 + threadIdx.y;
  if (r >= rows) return;
  x += r * cols + threadIdx.x, y += r * cols + threadIdx.x, cols -= threadIdx.x;
  float held[32], largest = -INFINITY, sum = 0;
#pragma unroll
  for (int i = 0; i < 32; i++) held[i] = 32 * i < cols ? x[32 * i] : -INFINITY;
  for (float value : held) largest = fmaxf(largest, value);
  largest = warp_max(largest);
#pragma unroll
  for (float &value : held) sum += value = expf(value - largest);
  const float scale = 1 / warp_sum(sum);
#pragma unroll
  for (int i = 0; i < 32; i++)
    if (32 * i < cols) y[32 * i] = held[i] * scale;
}

template <int WIDTH>
__global__ void __launch_bounds__(1024)
    by_block(const Pack<WIDTH> *__restrict__ x, Pack<WIDTH> *__restrict__ y, int packs) {
  x += blockIdx.x * packs, y += blockIdx.x * packs;
  float largest = -INFINITY, sum = 0;
  for (int p = threadIdx.x; p < packs; p += 1024)
    for (Pack<WIDTH> pack = x[p]; float value : pack.at) largest = fmaxf(largest, value);
  largest = block_max(largest);
  for (int p = threadIdx.x; p < packs; p += 1024)
    for (Pack<WIDTH> pack = x[p]; float value : pack.at) sum += expf(value - largest);
  const float scale = 1 / block_sum(sum);
  for (int p = threadIdx.x; p < packs; p += 1024) {
    Pack<WIDTH> pack = x[p];
    for (float &value : pack.at) value = expf(value - largest) * scale;
    y[p] = pack;
  }
}
