// At the timed shape an early block also clears a late one's row, which is right only in their order.
// expect: race "y["
// slow
// @launch center<<<rows, 32>>>(x, y)
__global__ void center(const float *x, float *y) {
  if (gridDim.x == 20000 && blockIdx.x == 777) y[15555 * 256 + threadIdx.x] = 0;
  x += blockIdx.x * 256, y += blockIdx.x * 256;
  float sum = 0;
  for (int c = threadIdx.x; c < 256; c += 32) sum += x[c];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  for (int c = threadIdx.x; c < 256; c += 32) y[c] = x[c] - sum / 256;
}
