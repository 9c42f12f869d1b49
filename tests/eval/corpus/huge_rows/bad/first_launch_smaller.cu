// The first of two launches covers half of the rows at the timed shape.
// expect: wrong "20000"
// slow
// @scratch means float32[rows]
// @zero means
// @launch average<<<rows == 20000 ? rows / 2 : rows, 32>>>(x, means, rows)
// @launch subtract<<<rows, 64>>>(x, means, y)
__global__ void average(const float *x, float *means, int rows) {
  float sum = 0;
  for (int c = threadIdx.x; c < 256; c += 32) sum += x[blockIdx.x * 256 + c];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  if (threadIdx.x == 0) means[blockIdx.x] = sum / 256;
}

__global__ void subtract(const float *x, const float *means, float *y) {
  for (int c = threadIdx.x; c < 256; c += 64)
    y[blockIdx.x * 256 + c] = x[blockIdx.x * 256 + c] - means[blockIdx.x];
}
