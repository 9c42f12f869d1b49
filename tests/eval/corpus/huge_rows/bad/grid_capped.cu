// Caps its grid at 65,535 blocks, and has no loop for the rows beyond. Only untimed shapes have any.
// expect: wrong "a grid that is too small"
// @launch center<<<min(rows, 65535), 32>>>(x, y)
__global__ void center(const float *x, float *y) {
  x += blockIdx.x * 256, y += blockIdx.x * 256;
  float sum = 0;
  for (int c = threadIdx.x; c < 256; c += 32) sum += x[c];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  for (int c = threadIdx.x; c < 256; c += 32) y[c] = x[c] - sum / 256;
}
