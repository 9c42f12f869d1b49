// As PyTorch's: 128 threads a row make dx in two passes over its 16-byte packs, and a second kernel
// sums the columns for the other two gradients, in stretches of rows that a third adds up.
// @scratch shares float32[cdiv(rows, 64), 2, cols]
// @launch input_gradient<<<rows, 128>>>(dy, x, weight, mean, rstd, dx, cols / 4)
// @launch sum_stretches<<<dim3(cdiv(cols, 128), cdiv(rows, 64)), dim3(32, 8)>>>(dy, x, mean, rstd, shares, rows, cols / 4)
// @launch add_shares<<<dim3(cdiv(cols, 32), 2), dim3(32, 8)>>>(shares, dweight, dbias, cdiv(rows, 64), cols)
struct alignas(16) Pack {
  float at[4];
};

__device__ float2 warp_sum(float2 pair) {
  for (int offset = 16; offset > 0; offset /= 2) {
    pair.x += __shfl_xor_sync(~0u, pair.x, offset);
    pair.y += __shfl_xor_sync(~0u, pair.y, offset);
  }
  return pair;
}

// A kernel may call this once.
__device__ float2 block_sum(float2 pair) {
  __shared__ float2 of_warp[32];
  pair = warp_sum(pair);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = pair;
  __syncthreads();
  return warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? of_warp[threadIdx.x % 32] : float2{});
}

__global__ void input_gradient(const Pack *__restrict__ dy, const Pack *__restrict__ x,
                               const Pack *__restrict__ weight, const float *mean,
                               const float *rstd, Pack *__restrict__ dx, int packs) {
  dy += blockIdx.x * packs, x += blockIdx.x * packs, dx += blockIdx.x * packs;
  const float centre = mean[blockIdx.x], scale = rstd[blockIdx.x], share = 0.25f / packs;
  Pack g, z;
  auto load = [&](int p) {
    Pack gain = weight[p];
    g = dy[p], z = x[p];
    for (int e = 0; e < 4; e++) g.at[e] *= gain.at[e], z.at[e] = (z.at[e] - centre) * scale;
  };
  float2 sums = {};
  for (int p = threadIdx.x; p < packs; p += 128) {
    load(p);
    for (int e = 0; e < 4; e++) sums.x += g.at[e], sums.y += g.at[e] * z.at[e];
  }
  sums = block_sum(sums);
  for (int p = threadIdx.x; p < packs; p += 128) {
    load(p);
    for (int e = 0; e < 4; e++) g.at[e] = scale * (g.at[e] - (sums.x + z.at[e] * sums.y) * share);
    dx[p] = g;
  }
}

__global__ void sum_stretches(const Pack *__restrict__ dy, const Pack *__restrict__ x,
                              const float *__restrict__ mean, const float *__restrict__ rstd,
                              Pack *shares, int rows, int packs) {
  __shared__ Pack of_warp[8][2][32];
  const int p = blockIdx.x * 32 + threadIdx.x, end = min(rows, blockIdx.y * 64 + 64);
  if (p >= packs) return;
  Pack dot = {}, sum = {};
#pragma unroll 4
  for (int r = blockIdx.y * 64 + threadIdx.y; r < end; r += 8) {
    Pack g = dy[r * packs + p], z = x[r * packs + p];
    for (int e = 0; e < 4; e++) dot.at[e] += g.at[e] * (z.at[e] - mean[r]) * rstd[r], sum.at[e] += g.at[e];
  }
  of_warp[threadIdx.y][0][threadIdx.x] = dot, of_warp[threadIdx.y][1][threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y >= 2) return;
  sum = {};
  for (auto &partial : of_warp)
    for (int e = 0; e < 4; e++) sum.at[e] += partial[threadIdx.y][threadIdx.x].at[e];
  shares[(2 * blockIdx.y + threadIdx.y) * packs + p] = sum;
}

__global__ void add_shares(const float *__restrict__ shares, float *dweight, float *dbias,
                           int count, int cols) {
  __shared__ float of_warp[8][32];
  const int c = blockIdx.x * 32 + threadIdx.x;
  if (c >= cols) return;
  float sum = 0;
#pragma unroll 4
  for (int s = threadIdx.y; s < count; s += 8) sum += shares[(2 * s + blockIdx.y) * cols + c];
  of_warp[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y > 0) return;
  for (int warp = 1; warp < 8; warp++) sum += of_warp[warp][threadIdx.x];
  (blockIdx.y ? dbias : dweight)[c] = sum;
}
