// Blocks take rows from a queue, so which block writes which row is not known beforehand.
// expect: ok
// slow
// @scratch next int32[1]
// @zero next
// @launch center<<<min(sm_count * occupancy, rows), 32>>>(x, y, rows, next)
__device__ int take(int *next) {
  return __shfl_sync(~0u, threadIdx.x == 0 ? atomicAdd(next, 1) : 0, 0);
}

__global__ void center(const float *x, float *y, int rows, int *next) {
  for (int row = take(next); row < rows; row = take(next)) {
    float sum = 0;
    for (int c = threadIdx.x; c < 256; c += 32) sum += x[row * 256 + c];
    for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
    for (int c = threadIdx.x; c < 256; c += 32) y[row * 256 + c] = x[row * 256 + c] - sum / 256;
  }
}
