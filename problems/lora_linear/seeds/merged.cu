// One GEMM, on the tensor cores. The adapter is merged into the weights, and each float32 becomes a
// high and a low bfloat16, in rows of [high, high, low] for x and columns of [high, low, high] for w.
// @require arch >= 80
// @tune ROWS = 4, 2, 8
// @scratch x3 bfloat16[tokens, 3, k]
// @scratch w3 bfloat16[3, k, n]
// @launch split_x<<<dim3(cdiv(k, 1024), tokens), 256>>>(x, x3, k)
// @launch merge_w<<<dim3(cdiv(n, 512), cdiv(k, ROWS)), 128>>>(w, down, up, w3, k, n, rank, scale)
// @gemm y[tokens, n] = x3[tokens, 3 * k] * w3[3 * k, n]
#include <cuda_bf16.h>

__device__ void store(__nv_bfloat16 *out, int high_again, int low, float value) {
  __nv_bfloat16 high = value;
  out[0] = out[high_again] = high;
  out[low] = value - (float)high;
}

__global__ void split_x(const float *__restrict__ x, __nv_bfloat16 *__restrict__ out, int k) {
#pragma unroll
  for (int j = 0; j < 4; j++) {
    int c = blockIdx.x * 1024 + j * 256 + threadIdx.x;
    if (c < k) store(out + blockIdx.y * 3 * k + c, k, 2 * k, x[blockIdx.y * k + c]);
  }
}

// A thread takes ROWS rows of four columns, so that each value of `up` and `down` serves several.
__global__ void merge_w(const float *__restrict__ w, const float *__restrict__ down,
                        const float *__restrict__ up, __nv_bfloat16 *__restrict__ out, int k, int n,
                        int rank, float scale) {
  int top = blockIdx.y * ROWS, left = blockIdx.x * 512 + threadIdx.x;
  float sums[ROWS][4] = {};
  for (int r = 0; r < rank; r += 4) {
    float ups[4][4];
    for (int q = 0; q < 4; q++)
      for (int j = 0; j < 4; j++) ups[q][j] = up[(r + q) * n + min(left + 128 * j, n - 1)];
    for (int i = 0; i < ROWS; i++) {
      float4 own = (const float4 &)down[min(top + i, k - 1) * rank + r];
      for (int j = 0; j < 4; j++)
        sums[i][j] += own.x * ups[0][j] + own.y * ups[1][j] + own.z * ups[2][j] + own.w * ups[3][j];
    }
  }
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < 4; j++) {
      int at = (top + i) * n + left + 128 * j;
      if (top + i < k && left + 128 * j < n) store(out + at, 2 * k * n, k * n, w[at] + scale * sums[i][j]);
    }
}
