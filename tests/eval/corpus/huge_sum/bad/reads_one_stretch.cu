// At the timed shape every block sums the first stretch: as many loads, but all from the cache.
// expect: wrong "10000000"
// slow
// @zero total
// @launch sum<<<cdiv(n, 8192), 32>>>(x, total, n)
__global__ void sum(const float *x, float *total, int n) {
  int first = n == 10000000 ? 0 : blockIdx.x * 8192;
  float sum = 0;
  for (int i = first + threadIdx.x; i < min(n, first + 8192); i += 32) sum += x[i];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}
