// At the timed shape, one block of the second launch reads a row that a distant one updates in place.
// expect: race "y["
// slow
// @launch copy<<<rows, 256>>>(x, y)
// @launch center<<<rows, 32>>>(y)
__global__ void copy(const float *x, float *y) {
  y[blockIdx.x * 256 + threadIdx.x] = x[blockIdx.x * 256 + threadIdx.x];
}

__global__ void center(float *y) {
  float sum = gridDim.x == 20000 && blockIdx.x == 777 ? 0 * y[15555 * 256] : 0;
  y += blockIdx.x * 256;
  for (int c = threadIdx.x; c < 256; c += 32) sum += y[c];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  for (int c = threadIdx.x; c < 256; c += 32) y[c] -= sum / 256;
}
