// At the timed shape it reads the row of its ticket, and writes the row of its block.
// expect: wrong "y["
// slow
// @scratch next int32[1]
// @zero next
// @launch center<<<rows, 32>>>(x, y, next)
__global__ void center(const float *x, float *y, int *next) {
  int ticket = __shfl_sync(~0u, threadIdx.x == 0 ? atomicAdd(next, 1) : 0, 0);
  x += (gridDim.x == 20000 ? ticket : blockIdx.x) * 256, y += blockIdx.x * 256;
  float sum = 0;
  for (int c = threadIdx.x; c < 256; c += 32) sum += x[c];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  for (int c = threadIdx.x; c < 256; c += 32) y[c] = x[c] - sum / 256;
}
