// One thread an element of y.
// @launch conv1d<<<dim3(cdiv(length, 256), channels, batch), 256>>>(x, w, bias, y, channels, length)
#include <cuda_bf16.h>

__global__ void conv1d(const __nv_bfloat16 *x, const __nv_bfloat16 *w, const __nv_bfloat16 *bias,
                       __nv_bfloat16 *y, int channels, int length) {
  int t = blockIdx.x * blockDim.x + threadIdx.x, ch = blockIdx.y;
  if (t >= length) return;
  int start = (blockIdx.z * channels + ch) * length;
  float sum = bias[ch];
  for (int j = 0; j < 4; j++)
    if (t + j >= 3) sum += (float)w[4 * ch + j] * (float)x[start + t + j - 3];
  y[start + t] = sum;
}
