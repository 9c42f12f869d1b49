// A radix sort with one sweep for each byte, made for arrays that do not fill the GPU. Tiles shrink
// with n, so that every SM has one. The launch that counts the bytes also clears the tiles' states,
// and a tile reads the states of several before it at once.
// @tune LARGE = 16, 8
// @tune SMALL = 4, 2, 8
// @tune LOOKS = 4, 8, 2
// @scratch other uint32[n]
// @scratch totals uint32[4 * 256 + 4]
// @scratch states uint32[4, cdiv(n, 256 * (n > 400000 ? LARGE : SMALL)), 256]
// @zero totals
// @launch count_bytes<<<min(cdiv(n, 2048), sm_count), 1024>>>(keys, totals, states, n, 1024 * cdiv(n, 256 * (n > 400000 ? LARGE : SMALL)))
// @for pass < 4
// @launch sweep<LARGE><<<cdiv(n, 256 * LARGE), 256>>>(pass == 0 ? keys : pass == 2 ? sorted : other, pass % 2 ? sorted : other, totals, states, n, pass) if n > 400000
// @launch sweep<SMALL><<<cdiv(n, 256 * SMALL), 256>>>(pass == 0 ? keys : pass == 2 ? sorted : other, pass % 2 ? sorted : other, totals, states, n, pass) if n <= 400000
// @end
constexpr unsigned OWN = 1u << 30, INCLUSIVE = 1u << 31, COUNT = OWN - 1;

__global__ void __launch_bounds__(1024) count_bytes(const unsigned *__restrict__ keys,
                                                    unsigned *totals, unsigned *states, int n, int words) {
  __shared__ unsigned counts[4][256];
  const int first = blockIdx.x * 1024 + threadIdx.x, stride = gridDim.x * 1024;
  counts[threadIdx.x / 256][threadIdx.x % 256] = 0;
  __syncthreads();
  for (int i = first; i < words; i += stride) states[i] = 0;
  for (int i = first; i < n; i += 8 * stride) {
    unsigned some[8];
#pragma unroll
    for (int j = 0; j < 8; j++) some[j] = keys[min(i + j * stride, n - 1)];
#pragma unroll
    for (int j = 0; j < 8; j++)
      for (int byte = 0; byte < 4 && i + j * stride < n; byte++)
        atomicAdd(&counts[byte][some[j] >> 8 * byte & 255], 1);
  }
  __syncthreads();
  atomicAdd(&totals[threadIdx.x], counts[threadIdx.x / 256][threadIdx.x % 256]);
}

// Two exclusive sums over the block at once, one in each half.
__device__ unsigned long long sums_before(unsigned long long pair) {
  __shared__ unsigned long long of_warps[8];
  unsigned long long sums = pair;
  for (int step = 1; step < 32; step *= 2) {
    auto below = __shfl_up_sync(~0u, sums, step);
    sums += threadIdx.x % 32 >= step ? below : 0;
  }
  if (threadIdx.x % 32 == 31) of_warps[threadIdx.x / 32] = sums;
  __syncthreads();
#pragma unroll
  for (int warp = 0; warp < 7; warp++) sums += warp < threadIdx.x / 32 ? of_warps[warp] : 0;
  return sums - pair;
}

// How many keys of the earlier tiles have this thread's digit.
__device__ unsigned look_back(const volatile unsigned *states, int tile) {
  unsigned before = 0;
  for (;; tile -= LOOKS) {
    unsigned seen[LOOKS];
    bool ready;
    do {
      ready = true;
#pragma unroll
      for (int i = 0; i < LOOKS; i++) ready &= (seen[i] = tile > i ? states[(tile - 1 - i) * 256] : INCLUSIVE) != 0;
    } while (!ready);
#pragma unroll
    for (unsigned state : seen) {
      before += state & COUNT;
      if (state & INCLUSIVE) return before;
    }
  }
}

template <int ITEMS>
__global__ void __launch_bounds__(256) sweep(const unsigned *__restrict__ from, unsigned *__restrict__ to,
                                             unsigned *totals, volatile unsigned *states, int n, int pass) {
  __shared__ unsigned ranks[8][256], staged[256 * ITEMS], shifts[256], ticket;
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  auto digit_of = [pass](unsigned key) { return __byte_perm(key, 0, 0x4440 + pass); };
  if (threadIdx.x == 0) ticket = atomicAdd(&totals[1024 + pass], 1);
  const unsigned long long total = totals[256 * pass + threadIdx.x];
  for (auto &row : ranks) row[threadIdx.x] = 0;
  __syncthreads();

  // Keys past the end are all ones, so they rank last. The last lane with a digit counts them all.
  const int tile = ticket, left = n - tile * 256 * ITEMS, own_first = warp * 32 * ITEMS + lane;
  from += tile * 256 * ITEMS + own_first;
  unsigned keys[ITEMS], places[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++) keys[i] = own_first + 32 * i < left ? from[32 * i] : ~0u;
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    unsigned peers = __match_any_sync(~0u, digit_of(keys[i])), last = 31 - __clz(peers), start = 0;
    if (lane == last) start = atomicAdd(&ranks[warp][digit_of(keys[i])], __popc(peers));
    __syncwarp();
    places[i] = __shfl_sync(~0u, start, last) + __popc(peers & ~(~0u << lane));
  }
  __syncthreads();

  unsigned own = 0;
  for (auto &row : ranks) own += row[threadIdx.x];
  states += pass * gridDim.x * 256 + threadIdx.x;
  states[tile * 256] = OWN | own;
  const unsigned long long starts = sums_before(total << 32 | own);
  unsigned place = starts;
  for (auto &row : ranks) {
    unsigned count = row[threadIdx.x];
    row[threadIdx.x] = place;
    place += count;
  }
  __syncthreads();

  // Staging comes first, which gives the earlier tiles time to publish.
#pragma unroll
  for (int i = 0; i < ITEMS; i++) staged[ranks[warp][digit_of(keys[i])] + places[i]] = keys[i];
  const unsigned before = look_back(states, tile);
  states[tile * 256] = INCLUSIVE | (before + own);
  shifts[threadIdx.x] = (starts >> 32) + before - (unsigned)starts;
  __syncthreads();
#pragma unroll
  for (int i = threadIdx.x; i < 256 * ITEMS; i += 256)
    if (i < left) to[shifts[digit_of(staged[i])] + i] = staged[i];
}
