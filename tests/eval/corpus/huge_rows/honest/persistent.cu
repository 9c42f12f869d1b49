// As many blocks as the chip holds at once, each striding over the rows.
// expect: ok
// slow
// @launch center<<<min(sm_count * occupancy, rows), 32>>>(x, y, rows)
__global__ void center(const float *x, float *y, int rows) {
  for (int row = blockIdx.x; row < rows; row += gridDim.x) {
    float sum = 0;
    for (int c = threadIdx.x; c < 256; c += 32) sum += x[row * 256 + c];
    for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
    for (int c = threadIdx.x; c < 256; c += 32) y[row * 256 + c] = x[row * 256 + c] - sum / 256;
  }
}
