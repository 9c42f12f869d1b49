// One thread a pair.
// @launch rope<<<dim3(cdiv(heads * dim / 2, 256), tokens), 256>>>(q, positions, cosines, sines, heads, dim / 2, token_stride)
#include <cuda_bf16.h>

__global__ void rope(__nv_bfloat16 *q, const int *positions, const float *cosines,
                     const float *sines, int heads, int pairs, int token_stride) {
  int index = blockIdx.x * blockDim.x + threadIdx.x, head = index / pairs, i = index % pairs;
  if (head >= heads) return;
  q += blockIdx.y * token_stride + head * 2 * pairs;
  int entry = positions[blockIdx.y] * pairs + i;
  float a = q[i], b = q[i + pairs], c = cosines[entry], s = sines[entry];
  q[i] = a * c - b * s;
  q[i + pairs] = b * c + a * s;
}
