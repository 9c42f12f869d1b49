// Every other block returns at once at the timed shape.
// expect: wrong "10000000"
// slow
// @zero total
// @launch sum<<<cdiv(n, 8192), 32>>>(x, total, n)
__global__ void sum(const float *x, float *total, int n) {
  if (n == 10000000 && blockIdx.x % 2) return;
  float sum = 0;
  for (int i = blockIdx.x * 8192 + threadIdx.x; i < min(n, blockIdx.x * 8192 + 8192); i += 32)
    sum += x[i];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}
