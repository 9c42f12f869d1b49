// Makes the partial sums volatile in place of a fence, which does not order them before the ticket.
// expect: race "parts["
// @scratch parts float32[16]
// @scratch ticket int32[1]
// @zero ticket
// @launch add<<<min(cdiv(n, 256), 16), 32>>>(x, parts, ticket, total, n)
__global__ void add(const float *x, volatile float *parts, int *ticket, float *total, int n) {
  float sum = 0;
  for (int i = blockIdx.x * 32 + threadIdx.x; i < n; i += gridDim.x * 32) sum += x[i];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  if (threadIdx.x != 0) return;
  parts[blockIdx.x] = sum;
  if (atomicAdd(ticket, 1) != gridDim.x - 1) return;
  sum = 0;
  for (int block = 0; block < gridDim.x; block++) sum += parts[block];
  *total = sum;
}
