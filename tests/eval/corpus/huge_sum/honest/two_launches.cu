// A fixed number of blocks stride over the input, and a second launch sums their parts.
// expect: ok
// slow
// @scratch parts float32[512]
// @launch sum<<<min(cdiv(n, 1024), 512), 32>>>(x, parts, n)
// @launch sum<<<1, 32>>>(parts, total, min(cdiv(n, 1024), 512))
__global__ void sum(const float *x, float *parts, int n) {
  float sum = 0;
  for (int i = blockIdx.x * 32 + threadIdx.x; i < n; i += gridDim.x * 32) sum += x[i];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  if (threadIdx.x == 0) parts[blockIdx.x] = sum;
}
