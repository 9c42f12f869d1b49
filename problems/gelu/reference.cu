// One thread an element.
// @launch gelu<<<cdiv(n, 256), 256>>>(x, y, n)
#include <cuda_bf16.h>

__global__ void gelu(const __nv_bfloat16 *x, __nv_bfloat16 *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float v = x[i];
  y[i] = v / 2 * (1 + tanhf(0.7978845608f * (v + 0.044715f * v * v * v)));
}
