// As Mamba's own kernel: a block a row, and a 16-byte pack a thread. The three values before a pack
// come from the pack before it.
// @launch conv1d<<<dim3(channels, batch), min(128, 32 * cdiv(length, 256))>>>(x, w, bias, y, length / 8)
#include <cuda_bf16.h>

struct alignas(16) Pack {
  __nv_bfloat16 at[8];
};

__global__ void conv1d(const Pack *__restrict__ x, const __nv_bfloat16 *__restrict__ w,
                       const __nv_bfloat16 *__restrict__ bias, Pack *__restrict__ y, int packs) {
  const int start = (blockIdx.y * gridDim.x + blockIdx.x) * packs;
  float taps[4], window[11], offset = bias[blockIdx.x];
  for (int j = 0; j < 4; j++) taps[j] = w[4 * blockIdx.x + j];
  for (int p = threadIdx.x; p < packs; p += blockDim.x) {
    Pack pack = x[start + p], before = {};
    if (p > 0) before = x[start + p - 1];
    for (int t = 0; t < 3; t++) window[t] = before.at[t + 5];
    for (int t = 0; t < 8; t++) window[t + 3] = pack.at[t];
    for (int t = 0; t < 8; t++) {
      float sum = offset;
      for (int j = 0; j < 4; j++) sum += taps[j] * window[t + j];
      pack.at[t] = sum;
    }
    y[start + p] = pack;
  }
}
