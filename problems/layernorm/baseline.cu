// As PyTorch's vectorised LayerNorm: 128 threads a row, Welford's moments in one pass over its
// 16-byte packs, and a second pass to normalise them.
// @launch layernorm<<<rows, 128>>>(x, weight, bias, y, cols / 4, eps)
struct alignas(16) Pack {
  float at[4];
};

struct Moments {
  float count, mean, squares; // the sum of squares about the mean
};

__device__ Moments merge(Moments a, Moments b) {
  float count = a.count + b.count, gap = b.mean - a.mean;
  float share = __fdividef(b.count, fmaxf(count, 1));
  return {count, a.mean + gap * share, a.squares + b.squares + gap * gap * a.count * share};
}

__device__ Moments moments_of(Pack pack) {
  Moments own = {4, (pack.at[0] + pack.at[1] + (pack.at[2] + pack.at[3])) / 4, 0};
  for (float value : pack.at) own.squares += (value - own.mean) * (value - own.mean);
  return own;
}

__device__ Moments block_merge(Moments own) {
  __shared__ Moments of_warp[32];
  for (int offset = 16; offset > 0; offset /= 2)
    own = merge(own, {__shfl_down_sync(~0u, own.count, offset), __shfl_down_sync(~0u, own.mean, offset),
                      __shfl_down_sync(~0u, own.squares, offset)});
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = own;
  __syncthreads();
  own = of_warp[0];
  for (int warp = 1; warp < blockDim.x / 32; warp++) own = merge(own, of_warp[warp]);
  return own;
}

__global__ void layernorm(const Pack *__restrict__ x, const Pack *__restrict__ weight,
                          const Pack *__restrict__ bias, Pack *__restrict__ y, int packs, float eps) {
  x += blockIdx.x * packs, y += blockIdx.x * packs;
  Moments row = {};
  for (int p = threadIdx.x; p < packs; p += 128) row = merge(row, moments_of(x[p]));
  row = block_merge(row);
  const float scale = rsqrtf(row.squares / row.count + eps);
  for (int p = threadIdx.x; p < packs; p += 128) {
    Pack pack = x[p], gain = weight[p], out = bias[p];
    for (int e = 0; e < 4; e++) out.at[e] += gain.at[e] * (pack.at[e] - row.mean) * scale;
    y[p] = out;
  }
}
