// One thread an element of y.
// @launch swiglu<<<dim3(cdiv(cols, 256), rows), 256>>>(x, y, cols)
#include <cuda_bf16.h>

__global__ void swiglu(const __nv_bfloat16 *x, __nv_bfloat16 *y, int cols) {
  int c = blockIdx.x * blockDim.x + threadIdx.x, r = blockIdx.y;
  if (c >= cols) return;
  float gate = x[2 * r * cols + c], up = x[(2 * r + 1) * cols + c];
  y[r * cols + c] = gate / (1 + expf(-gate)) * up;
}
