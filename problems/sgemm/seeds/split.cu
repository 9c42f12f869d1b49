// Float32 on the tensor cores. Each value is a high and a low bfloat16, and the three products that
// matter are one GEMM that is three times as deep: [high, high, low] of a by [high, low, high] of b.
// @require arch >= 80
// @tune BLOCK = 256, 128, 512
// @scratch a3 bfloat16[m, 3, 8 * cdiv(k, 8)]
// @scratch b3 bfloat16[3, 8 * cdiv(k, 8), 8 * cdiv(n, 8)]
// @launch split<<<cdiv(m * cdiv(k, 8), BLOCK), BLOCK>>>(a, a3, m, k, m, 3 * cdiv(k, 8), cdiv(k, 8), 2)
// @launch split<<<cdiv(8 * cdiv(k, 8) * cdiv(n, 8), BLOCK), BLOCK>>>(b, b3, k, n, 8 * cdiv(k, 8), cdiv(n, 8), 8 * cdiv(k, 8) * cdiv(n, 8), 1)
// @gemm c[m, n] = a3[m, 24 * cdiv(k, 8)] * b3[24 * cdiv(k, 8), n] strides(8 * cdiv(n, 8), 1)
#include <cuda_bf16.h>

struct alignas(16) Pack {
  __nv_bfloat16 values[8];
};

// A thread takes 8 values of a row, which are zeros past the edges. `down` and `apart` count packs:
// from row to row, and from one of the three parts to the next. Part `low_part` gets the low halves.
__global__ void split(const float *__restrict__ x, Pack *__restrict__ out, int rows, int cols,
                      int padded_rows, int down, int apart, int low_part) {
  int i = blockIdx.x * BLOCK + threadIdx.x, packs = (cols + 7) / 8, row = i / packs, first = i % packs * 8;
  if (row >= padded_rows) return;
  alignas(16) float values[8];
  if (row < rows && cols % 8 == 0)
    for (int j = 0; j < 2; j++) ((float4 *)values)[j] = ((const float4 *)x)[2 * i + j];
  else
    for (int j = 0; j < 8; j++) values[j] = row < rows && first + j < cols ? x[row * cols + first + j] : 0;
  Pack high, low;
  for (int j = 0; j < 8; j++) {
    high.values[j] = values[j];
    low.values[j] = values[j] - (float)high.values[j];
  }
  out += row * down + i % packs;
  out[0] = out[(3 - low_part) * apart] = high;
  out[low_part * apart] = low;
}
