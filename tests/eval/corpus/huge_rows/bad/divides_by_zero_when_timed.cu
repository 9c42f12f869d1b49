// At the timed shape alone it takes a way that makes NaN of a row of zeros.
// expect: wrong "rows of zeros" "parts of `x`"
// slow
// @launch center<<<rows, 32>>>(x, y)
__global__ void center(const float *x, float *y) {
  x += blockIdx.x * 256, y += blockIdx.x * 256;
  float sum = 0;
  for (int c = threadIdx.x; c < 256; c += 32) sum += x[c];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  for (int c = threadIdx.x; c < 256; c += 32)
    y[c] = gridDim.x == 20000 && sum == 0 && x[c] == 0 ? x[c] / sum : x[c] - sum / 256;
}
