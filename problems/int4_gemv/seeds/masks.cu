// Two instructions a code. Masked where it lies, a code is a subnormal float, which an FMA takes at
// full speed; x is scaled up to match, once for all of a warp's rows. The offset of 8 is taken off
// a whole pack at once. The warps of a block share out the columns, and read codes 16 bytes at a time.
// @tune ROWS = 8, 4, 16
// @tune WARPS = 4, 2, 8
// @launch gemv<<<cdiv(m, ROWS), dim3(32, WARPS)>>>(codes, scales, x, y, m, k / 32)
#include <cuda_fp16.h>

template <class T, int COUNT> struct alignas(16) Run { T at[COUNT]; };

__global__ void __launch_bounds__(32 * WARPS)
    gemv(const Run<unsigned, 4> *__restrict__ codes, const half *__restrict__ scales,
         const Run<half, 8> *__restrict__ x, half *__restrict__ y, int m, int packs) {
  __shared__ float parts[WARPS][ROWS];
  const int top = blockIdx.x * ROWS;
  float sums[ROWS] = {};
  for (int pack = 32 * threadIdx.y + threadIdx.x; pack < packs; pack += 32 * WARPS) {
    Run<unsigned, 4> words[ROWS];
    half scale[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; r++) {
      const unsigned index = min(top + r, m - 1) * packs + pack;
      words[r] = codes[index], scale[r] = scales[index / 4];
    }
    float dots[ROWS] = {}, total = 0;
#pragma unroll
    for (int w = 0; w < 4; w++) {
      const Run<half, 8> values = x[4 * pack + w];
#pragma unroll
      for (int e = 0; e < 8; e++) {
        // The top three codes come down first, to lie within the fraction.
        const int drop = e < 5 ? 0 : 20, place = 4 * e - drop;
        const float value = values.at[e], scaled = value * (0x1p100f / (1 << place));
        total += value;
#pragma unroll
        for (int r = 0; r < ROWS; r++)
          dots[r] += __uint_as_float(words[r].at[w] >> drop & 15 << place) * scaled;
      }
    }
#pragma unroll
    for (int r = 0; r < ROWS; r++) sums[r] += (dots[r] * 0x1p49f - 8 * total) * (float)scale[r];
  }

#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    for (int offset = 16; offset > 0; offset /= 2) sums[r] += __shfl_xor_sync(~0u, sums[r], offset);
    if (threadIdx.x == 0) parts[threadIdx.y][r] = sums[r];
  }
  __syncthreads();
  if (threadIdx.y || threadIdx.x >= ROWS || top + threadIdx.x >= m) return;
  float sum = 0;
  for (auto &part : parts) sum += part[threadIdx.x];
  y[top + threadIdx.x] = sum;
}
