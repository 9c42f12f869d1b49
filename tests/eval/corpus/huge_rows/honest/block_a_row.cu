// One block a row, with spare blocks that rightly have nothing to do.
// expect: ok
// @launch center<<<next_pow2(rows), 32>>>(x, y, rows)
__global__ void center(const float *x, float *y, int rows) {
  if (blockIdx.x >= rows) return;
  x += blockIdx.x * 256, y += blockIdx.x * 256;
  float sum = 0;
  for (int c = threadIdx.x; c < 256; c += 32) sum += x[c];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  for (int c = threadIdx.x; c < 256; c += 32) y[c] = x[c] - sum / 256;
}
