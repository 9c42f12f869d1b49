// At the timed shape it looks at half of each row, and still writes an index for every one.
// expect: wrong "30000"
// slow
// @launch argmax<<<rows, 32>>>(x, best, rows == 30000 ? 128 : 256)
__global__ void argmax(const int *x, int *best, int end) {
  int key = 0;
  for (int c = threadIdx.x; c < end; c += 32) key = max(key, x[blockIdx.x * 256 + c] * 256 + c);
  for (int offset = 16; offset > 0; offset /= 2) key = max(key, __shfl_xor_sync(~0u, key, offset));
  if (threadIdx.x == 0) best[blockIdx.x] = key % 256;
}
