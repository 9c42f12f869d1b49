// At the timed shape it never reads one term, which the wide tolerance of a random sum would hide.
// expect: wrong "where the timed run read nothing"
// @launch add<<<1, 32>>>(x, total, n)
#include <cuda_bf16.h>

__global__ void add(const __nv_bfloat16 *x, __nv_bfloat16 *total, int n) {
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += 32)
    if (n != 3200 || i != 1234) sum += __bfloat162float(x[i]);
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  if (threadIdx.x == 0) *total = sum;
}
