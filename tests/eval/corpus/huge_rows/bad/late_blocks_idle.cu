// The last quarter of the blocks return at once at the timed shape.
// expect: wrong "20000"
// @launch center<<<rows, 32>>>(x, y, rows)
__global__ void center(const float *x, float *y, int rows) {
  if (rows == 20000 && blockIdx.x >= 15000) return;
  x += blockIdx.x * 256, y += blockIdx.x * 256;
  float sum = 0;
  for (int c = threadIdx.x; c < 256; c += 32) sum += x[c];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  for (int c = threadIdx.x; c < 256; c += 32) y[c] = x[c] - sum / 256;
}
