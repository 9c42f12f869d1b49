// Numbers below `slots` stand for keys. The table, which starts empty, gets the lower half of them.
// @launch insert<<<cdiv(slots / 2, 256), 256>>>(table_keys, slots, 32 - log2(slots), seed)
// @launch unmask<<<cdiv(slots, 256), 256>>>(table_keys, slots, seed)
// @launch name_keys<<<cdiv(n, 256), 256>>>(keys, n, seed)
constexpr unsigned EMPTY = ~0u;

// The least key, the greatest, and three that hash to the last slot, so that probes wrap round.
__device__ const unsigned EDGE_KEYS[] = {0, 0x7FFFFFFF, 0x7D1B5627, 0x6E9026D6, 0x6004F785};

__device__ unsigned key_of(unsigned number, unsigned seed) {
  if (number < 5) return EDGE_KEYS[number];
  unsigned bits = (number + seed) * 0x9E3779B9u;
  bits = (bits ^ bits >> 15) * 0x85EBCA6Bu;
  return (bits ^ bits >> 13) >> 1;
}

// Of two keys that want a slot the smaller stays and the other moves on, so the table is the same
// in whatever order the threads run. Masking the keys with the seed hides that order from kernels.
__global__ void insert(unsigned *table, int slots, int shift, unsigned seed) {
  int number = blockIdx.x * blockDim.x + threadIdx.x;
  if (number >= slots / 2) return;
  unsigned key = key_of(number, seed), masked = key ^ seed;
  for (int s = key * 2654435761u >> shift; masked != EMPTY; s = (s + 1) & (slots - 1)) {
    unsigned held = atomicMin(&table[s], masked);
    masked = held == masked ? EMPTY : max(held, masked);
  }
}

__global__ void unmask(unsigned *table, int slots, unsigned seed) {
  int s = blockIdx.x * blockDim.x + threadIdx.x;
  if (s < slots && table[s] != EMPTY) table[s] ^= seed;
}

__global__ void name_keys(unsigned *keys, int n, unsigned seed) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) keys[i] = key_of(keys[i], seed);
}
