// As CUB's radix sort: one launch counts all four bytes of the keys, and then each byte takes one
// sweep. A tile ranks its keys, and learns what lies before it by looking back at earlier tiles.
// @scratch other uint32[n]
// @scratch totals uint32[4, 256]
// @scratch tickets uint32[4]
// @scratch states uint32[4, cdiv(n, 8192), 256]
// @zero totals
// @zero tickets
// @zero states
// @launch count_bytes<<<min(cdiv(n, 2048), 2 * sm_count), 512>>>(keys, totals, n)
// @for pass < 4
// @launch sweep<<<cdiv(n, 8192), 512>>>(pass == 0 ? keys : pass == 2 ? sorted : other, pass % 2 ? sorted : other, totals, tickets, states, n, pass)
// @end
constexpr int THREADS = 512, WARPS = THREADS / 32, ITEMS = 16, TILE = THREADS * ITEMS;
constexpr unsigned OWN = 1u << 30, INCLUSIVE = 1u << 31, COUNT = OWN - 1;

__global__ void count_bytes(const unsigned *__restrict__ keys, unsigned *totals, int n) {
  __shared__ unsigned counts[1024];
  counts[threadIdx.x] = counts[THREADS + threadIdx.x] = 0;
  __syncthreads();
#pragma unroll 4
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += gridDim.x * THREADS) {
    unsigned key = keys[i];
    for (int byte = 0; byte < 4; byte++) atomicAdd(&counts[256 * byte + (key >> 8 * byte & 255)], 1);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < 1024; i += THREADS) atomicAdd(&totals[i], counts[i]);
}

// The sum over the earlier threads, among the first 256.
__device__ unsigned sum_before(unsigned value, unsigned *of_warps) {
  unsigned sum = value;
  for (int step = 1; step < 32; step *= 2) {
    unsigned before = __shfl_up_sync(~0u, sum, step);
    if (threadIdx.x % 32 >= step) sum += before;
  }
  if (threadIdx.x % 32 == 31) of_warps[threadIdx.x / 32] = sum;
  __syncthreads();
  for (int warp = 0; warp < threadIdx.x / 32; warp++) sum += of_warps[warp];
  return sum - value;
}

__global__ void __launch_bounds__(THREADS)
    sweep(const unsigned *__restrict__ from, unsigned *__restrict__ to,
          const unsigned *__restrict__ totals, unsigned *tickets, volatile unsigned *states, int n,
          int pass) {
  __shared__ unsigned short ranks[WARPS][256];
  __shared__ unsigned staged[TILE], starts[256], shifts[256], of_warps[2][WARPS], ticket;
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, shift = 8 * pass;
  if (threadIdx.x == 0) ticket = atomicAdd(&tickets[pass], 1);
  for (int digit = lane; digit < 256; digit += 32) ranks[warp][digit] = 0;
  __syncthreads();

  // Keys past the end are all ones, so they rank last.
  const int tile = ticket, first = tile * TILE + warp * 32 * ITEMS + lane;
  unsigned keys[ITEMS], places[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++) keys[i] = first + 32 * i < n ? from[first + 32 * i] : ~0u;
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    unsigned digit = keys[i] >> shift & 255, peers = __match_any_sync(~0u, digit);
    places[i] = ranks[warp][digit] + __popc(peers & ((1u << lane) - 1));
    __syncwarp();
    if (peers >> lane == 1) ranks[warp][digit] = places[i] + 1;
    __syncwarp();
  }
  __syncthreads();

  const int digit = threadIdx.x;
  unsigned own = 0, before = 0;
  states += pass * gridDim.x * 256 + digit;
  if (digit < 256) {
    for (int w = 0; w < WARPS; w++) {
      unsigned count = ranks[w][digit];
      ranks[w][digit] = own;
      own += count;
    }
    states[tile * 256] = OWN | own;
  }
  unsigned in_tile = sum_before(own, of_warps[0]);
  unsigned in_all = sum_before(digit < 256 ? totals[256 * pass + digit] : 0, of_warps[1]);
  if (digit < 256) {
    unsigned state = 0;
    for (int earlier = tile - 1; earlier >= 0 && !(state & INCLUSIVE); earlier--) {
      do state = states[earlier * 256];
      while (!state);
      before += state & COUNT;
    }
    states[tile * 256] = INCLUSIVE | (before + own);
    starts[digit] = in_tile;
    shifts[digit] = in_all + before - in_tile;
  }
  __syncthreads();

#pragma unroll
  for (int i = 0; i < ITEMS; i++)
    staged[starts[keys[i] >> shift & 255] + ranks[warp][keys[i] >> shift & 255] + places[i]] = keys[i];
  __syncthreads();
#pragma unroll
  for (int i = threadIdx.x; i < TILE; i += THREADS)
    if (tile * TILE + i < n) to[shifts[staged[i] >> shift & 255] + i] = staged[i];
}
