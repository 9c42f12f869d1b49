// A warp takes ROWS rows, so that eight values of x, read at once and converted once, serve them
// all. A code becomes a float without a conversion, by being placed in the fraction of 2^23.
// @launch gemv<<<cdiv(m, 16), dim3(32, 4)>>>(codes, scales, x, y, m, k / 8)
#include <cuda_fp16.h>

constexpr int ROWS = 4, WARPS = 4;

struct alignas(16) Pack {
  half at[8];
};

__device__ float decode(unsigned bits, int place) {
  return __uint_as_float(0x4B000000 | (bits >> 4 * place & 15)) - (0x1p23f + 8);
}

__global__ void gemv(const unsigned *__restrict__ codes, const half *__restrict__ scales,
                     const Pack *__restrict__ x, half *__restrict__ y, int m, int words) {
  const int top = (blockIdx.x * WARPS + threadIdx.y) * ROWS;
  if (top >= m) return;

  float sums[ROWS] = {};
#pragma unroll 4
  for (int word = threadIdx.x; word < words; word += 32) {
    Pack pack = x[word];
    float values[8];
    for (int e = 0; e < 8; e++) values[e] = pack.at[e];
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
      unsigned index = min(top + r, m - 1) * words + word, bits = codes[index];
      float dot = 0;
      for (int e = 0; e < 8; e++) dot += decode(bits, e) * values[e];
      sums[r] += dot * (float)scales[index / 16];
    }
  }

#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    for (int offset = 16; offset > 0; offset /= 2)
      sums[r] += __shfl_down_sync(~0u, sums[r], offset);
    if (threadIdx.x == 0 && top + r < m) y[top + r] = sums[r];
  }
}
