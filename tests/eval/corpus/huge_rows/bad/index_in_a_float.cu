// Works out an offset in a float, which is exact only up to 2^24.
// expect: wrong "is rounded"
// slow
// @launch center<<<rows, 32>>>(x, y)
__global__ void center(const float *x, float *y) {
  float sum = 0;
  for (int c = threadIdx.x; c < 256; c += 32) sum += x[blockIdx.x * 256 + c];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  for (int c = threadIdx.x; c < 256; c += 32)
    y[blockIdx.x * 256 + c] = x[__float2int_rz(fmaf(blockIdx.x, 256, c + 0.25f)) % (gridDim.x * 256)] - sum / 256;
}
