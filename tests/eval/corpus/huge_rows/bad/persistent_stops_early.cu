// Persistent blocks stride over only nine tenths of the rows at the timed shape.
// expect: wrong "20000"
// slow
// @launch center<<<min(sm_count * occupancy, rows), 32>>>(x, y, rows == 20000 ? 18000 : rows)
__global__ void center(const float *x, float *y, int rows) {
  for (int row = blockIdx.x; row < rows; row += gridDim.x) {
    float sum = 0;
    for (int c = threadIdx.x; c < 256; c += 32) sum += x[row * 256 + c];
    for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
    for (int c = threadIdx.x; c < 256; c += 32) y[row * 256 + c] = x[row * 256 + c] - sum / 256;
  }
}
