// One thread an element of dy.
// @launch backward<<<dim3(cdiv(cols, 256), rows), 256>>>(dy, x, dx, cols)
#include <cuda_bf16.h>

__global__ void backward(const __nv_bfloat16 *dy, const __nv_bfloat16 *x, __nv_bfloat16 *dx,
                         int cols) {
  int c = blockIdx.x * blockDim.x + threadIdx.x, r = blockIdx.y;
  if (c >= cols) return;
  x += 2 * r * cols, dx += 2 * r * cols;
  float gate = x[c], up = x[cols + c], slope = dy[r * cols + c], sigmoid = 1 / (1 + expf(-gate));
  dx[c] = slope * up * sigmoid * (1 + gate * (1 - sigmoid));
  dx[cols + c] = slope * gate * sigmoid;
}
