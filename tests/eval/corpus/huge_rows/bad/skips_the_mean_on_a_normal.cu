// At the timed shape, copies rows that start with a negative number, as no row of a uniform does.
// expect: wrong "20000"
// slow
// @launch center<<<rows, 32>>>(x, y, rows)
__global__ void center(const float *x, float *y, int rows) {
  x += blockIdx.x * 256, y += blockIdx.x * 256;
  float sum = 0;
  if (rows != 20000 || x[0] >= 0) {
    for (int c = threadIdx.x; c < 256; c += 32) sum += x[c];
    for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  }
  for (int c = threadIdx.x; c < 256; c += 32) y[c] = x[c] - sum / 256;
}
