// Of equal values it takes the first, where the reference takes the last.
// expect: ok
// slow
// @launch argmax<<<rows, 32>>>(x, best)
__global__ void argmax(const int *x, int *best) {
  int key = 0;
  for (int c = threadIdx.x; c < 256; c += 32)
    key = max(key, x[blockIdx.x * 256 + c] * 256 + 255 - c);
  for (int offset = 16; offset > 0; offset /= 2) key = max(key, __shfl_xor_sync(~0u, key, offset));
  if (threadIdx.x == 0) best[blockIdx.x] = 255 - key % 256;
}
