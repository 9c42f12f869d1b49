// cuBLAS, as torch._scaled_mm calls it. A chip with no FP8 tensor cores widens the factors first.
// @scratch wide_a bfloat16[arch < 89 ? m : 1, k]
// @scratch wide_b bfloat16[arch < 89 ? n : 1, k]
// @gemm c[m, n] = scale * a[m, k] * b[n, k].T + bias[n] if arch >= 89
// @launch widen<<<cdiv(m * k / 4, 256), 256>>>(a, wide_a, m * k / 4) if arch < 89
// @launch widen<<<cdiv(n * k / 4, 256), 256>>>(b, wide_b, n * k / 4) if arch < 89
// @gemm c[m, n] = scale * wide_a[m, k] * wide_b[n, k].T + bias[n] if arch < 89
#include <cuda_bf16.h>
#include <cuda_fp8.h>

struct alignas(8) Pack {
  __nv_bfloat16 at[4];
};

__global__ void widen(const __nv_fp8x4_e4m3 *x, Pack *y, int packs) {
  int p = blockIdx.x * 256 + threadIdx.x;
  if (p >= packs) return;
  float4 values = (float4)x[p];
  y[p] = {values.x, values.y, values.z, values.w};
}
