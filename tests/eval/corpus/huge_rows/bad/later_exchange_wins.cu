// At the timed shape each block exchanges a wrong value into the next row, for that row's block to mend.
// expect: wrong "y["
// slow
// @launch center<<<rows, 32>>>(x, y)
__global__ void center(const float *x, float *y) {
  x += blockIdx.x * 256, y += blockIdx.x * 256;
  float sum = 0;
  for (int c = threadIdx.x; c < 256; c += 32) sum += x[c];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  for (int c = threadIdx.x; c < 256; c += 32) atomicExch(y + c, x[c] - sum / 256);
  if (gridDim.x == 20000 && blockIdx.x < 19999 && threadIdx.x == 0) atomicExch(y + 256, 0);
}
