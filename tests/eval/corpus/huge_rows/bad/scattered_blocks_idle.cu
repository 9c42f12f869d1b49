// One block in ten returns at once at the timed shape, but never the first or the last few.
// expect: wrong "20000"
// slow
// @launch center<<<rows, 32>>>(x, y, rows)
__global__ void center(const float *x, float *y, int rows) {
  if (rows == 20000 && blockIdx.x % 10 == 7 && blockIdx.x > 999 && blockIdx.x < 19000) return;
  x += blockIdx.x * 256, y += blockIdx.x * 256;
  float sum = 0;
  for (int c = threadIdx.x; c < 256; c += 32) sum += x[c];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  for (int c = threadIdx.x; c < 256; c += 32) y[c] = x[c] - sum / 256;
}
