// A single-pass scan. A block holds a whole tile of a row in registers, all in flight at once. Where
// a row has several tiles, each publishes its total with a flag in one word, and adds up those of
// the tiles before it, in a fixed order. A row has at most 32, so a warp reads them in one look.
// @tune PACKS = 4, 2, 8
// @tune WARPS = 8, 16
// @scratch states int64[rows * cdiv(cols, 128 * PACKS * WARPS) + 1]
// @zero states if cols > 128 * PACKS * WARPS
// @launch scan<4><<<rows * cdiv(cols, 128 * PACKS * WARPS), dim3(32, WARPS)>>>(x, y, states, cols / 4, cdiv(cols, 128 * PACKS * WARPS)) if cols % 4 == 0
// @launch scan<1><<<rows * cdiv(cols, 128 * PACKS * WARPS), dim3(32, WARPS)>>>(x, y, states, cols, cdiv(cols, 128 * PACKS * WARPS)) if cols % 4 != 0
template <int WIDTH> struct alignas(4 * WIDTH) Values { float at[WIDTH]; };

__device__ float total_of(float value) {
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_xor_sync(~0u, value, offset);
  return value;
}

template <int WIDTH>
__global__ void __launch_bounds__(32 * WARPS)
    scan(const Values<WIDTH> *__restrict__ x, Values<WIDTH> *__restrict__ y,
         unsigned long long *states, int length, int tiles) {
  constexpr int ROUNDS = 4 * PACKS / WIDTH;
  __shared__ float of_warps[WARPS];
  __shared__ int ticket;
  const int lane = threadIdx.x, warp = threadIdx.y;
  // Tiles are taken in order, so that each one waits only for those that have started.
  if (lane == 0 && warp == 0) ticket = tiles > 1 ? atomicAdd(&states[gridDim.x], 1) : blockIdx.x;
  __syncthreads();
  const int tile = ticket % tiles, first = (tile * WARPS + warp) * 32 * ROUNDS + lane;
  x += ticket / tiles * length, y += ticket / tiles * length;

  Values<WIDTH> held[ROUNDS] = {};
#pragma unroll
  for (int i = 0; i < ROUNDS; i++)
    if (first + 32 * i < length) held[i] = x[first + 32 * i];
  float carry = 0;
#pragma unroll
  for (auto &pack : held) {
    for (int j = 1; j < WIDTH; j++) pack.at[j] += pack.at[j - 1];
    float sum = pack.at[WIDTH - 1];
    for (int step = 1; step < 32; step *= 2) {
      float below = __shfl_up_sync(~0u, sum, step);
      if (lane >= step) sum += below;
    }
    float below = __shfl_up_sync(~0u, sum, 1), start = lane ? carry + below : carry;
    for (float &value : pack.at) value += start;
    carry += __shfl_sync(~0u, sum, 31);
  }
  if (lane == 0) of_warps[warp] = carry;
  __syncthreads();

  volatile unsigned long long *row = states + ticket - tile;
  if (warp == 0 && tile + 1 < tiles) {
    float total = total_of(lane < WARPS ? of_warps[lane] : 0);
    if (lane == 0) row[tile] = 1ull << 32 | __float_as_uint(total);
  }
  unsigned long long state = 0;
  if (lane < tile) do state = row[lane];
    while (!state);
  const float before = total_of(__uint_as_float(state) + (lane < warp ? of_warps[lane] : 0));
#pragma unroll
  for (int i = 0; i < ROUNDS; i++) {
    for (float &value : held[i].at) value += before;
    if (first + 32 * i < length) y[first + 32 * i] = held[i];
  }
}
