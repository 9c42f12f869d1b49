// As PyTorch's BatchNorm: a block of 512 a channel finds Welford's moments in one pass, and a second
// launch applies them, here with the ReLU. Both read 16-byte packs.
// @scratch statistics float32[channels, 2]
// @launch measure<<<channels, 512>>>(x, statistics, batch, pixels / 4, eps)
// @launch apply<<<dim3(channels, batch), 128>>>(x, statistics, weight, bias, y, pixels / 4)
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

__global__ void measure(const Pack *__restrict__ x, float2 *statistics, int batch, int packs,
                        float eps) {
  Moments all = {};
  for (int b = threadIdx.x / 64; b < batch; b += 8) {
#pragma unroll 4
    for (int p = threadIdx.x % 64; p < packs; p += 64)
      all = merge(all, moments_of(x[(b * gridDim.x + blockIdx.x) * packs + p]));
  }
  all = block_merge(all);
  if (threadIdx.x == 0) statistics[blockIdx.x] = {all.mean, rsqrtf(all.squares / all.count + eps)};
}

__global__ void apply(const Pack *__restrict__ x, const float2 *__restrict__ statistics,
                      const float *__restrict__ weight, const float *__restrict__ bias,
                      Pack *__restrict__ y, int packs) {
  const int ch = blockIdx.x, plane = (blockIdx.y * gridDim.x + ch) * packs;
  const float mean = statistics[ch].x, scale = statistics[ch].y * weight[ch], shift = bias[ch];
  for (int p = threadIdx.x; p < packs; p += 128) {
    Pack pack = x[plane + p];
    for (float &value : pack.at) value = fmaxf((value - mean) * scale + shift, 0);
    y[plane + p] = pack;
  }
}
