// One thread an element of c, summed in double.
// @launch gemm<<<dim3(cdiv(n, 32), cdiv(m, 4)), dim3(32, 4)>>>(a, b, bias, c, m, n, k, scale)
#include <cuda_bf16.h>
#include <cuda_fp8.h>

__global__ void gemm(const __nv_fp8_e4m3 *a, const __nv_fp8_e4m3 *b, const __nv_bfloat16 *bias,
                     __nv_bfloat16 *c, int m, int n, int k, double scale) {
  int j = blockIdx.x * blockDim.x + threadIdx.x;
  int i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= m || j >= n) return;
  double sum = 0;
  for (int p = 0; p < k; p++) sum += (float)a[i * k + p] * (float)b[j * k + p];
  c[i * n + j] = (float)(scale * sum + (float)bias[j]);
}
