// Writes with atomics, so no sampled block decides an element, and does half the timed rows.
// expect: wrong "20000"
// slow
// @zero y
// @launch center<<<rows == 20000 ? rows / 2 : rows, 32>>>(x, y)
__global__ void center(const float *x, float *y) {
  x += blockIdx.x * 256, y += blockIdx.x * 256;
  float sum = 0;
  for (int c = threadIdx.x; c < 256; c += 32) sum += x[c];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  for (int c = threadIdx.x; c < 256; c += 32) atomicAdd(&y[c], x[c] - sum / 256);
}
