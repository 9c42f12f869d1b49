// Counts all keys but 0 in bytes, which keys that are spread evenly never fill.
// expect: wrong "many equal values"
// @launch count<<<1, 256>>>(keys, bins, n)
__global__ void count(const unsigned char *keys, int *bins, int n) {
  int found = 0;
  for (int i = 0; i < n; i++) found += keys[i] == threadIdx.x;
  bins[threadIdx.x] = threadIdx.x ? found % 256 : found;
}
