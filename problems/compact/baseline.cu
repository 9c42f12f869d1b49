// As CUB's DeviceSelect: one pass. A tile counts what it keeps, and its first warp learns what lies
// before it by looking back at the states of 32 earlier tiles at a time.
// @scratch states uint32[cdiv(n, 4096) + 1]
// @zero states
// @launch select<<<cdiv(n, 4096), dim3(32, 8)>>>(x, states, kept, count, n, threshold)
constexpr int WARPS = 8, ITEMS = 16;
constexpr unsigned OWN = 1u << 30, INCLUSIVE = 1u << 31, COUNT = OWN - 1;

__device__ int add_lanes(int value) {
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_xor_sync(~0u, value, offset);
  return value;
}

__device__ int look_back(const volatile unsigned *states, int tile) {
  int before = 0;
  for (unsigned done = 0; !done; tile -= 32) {
    const int earlier = tile - 1 - (int)threadIdx.x;
    unsigned state = INCLUSIVE;
    if (earlier >= 0) do state = states[earlier];
      while (!state);
    done = __ballot_sync(~0u, state & INCLUSIVE);
    before += add_lanes(done & ((1u << threadIdx.x) - 1) ? 0 : state & COUNT);
  }
  return before;
}

__global__ void __launch_bounds__(32 * WARPS)
    select(const float *__restrict__ x, unsigned *states, float *__restrict__ kept, int *count,
           int n, float threshold) {
  __shared__ int tile, of_warps[WARPS], before_tile;
  const int lane = threadIdx.x, warp = threadIdx.y;
  // Tiles are taken in order, so that each one waits only for those that have started.
  if (lane == 0 && warp == 0) tile = atomicAdd(&states[gridDim.x], 1);
  __syncthreads();
  const int first = (tile * WARPS + warp) * 32 * ITEMS + lane;
  float values[ITEMS];
  int own = 0;
#pragma unroll
  for (int i = 0; i < ITEMS; i++) values[i] = first + 32 * i < n ? x[first + 32 * i] : -INFINITY;
  for (float value : values) own += value > threshold;
  own = add_lanes(own);
  if (lane == 0) of_warps[warp] = own;
  __syncthreads();

  if (warp == 0) {
    volatile unsigned *state = states + tile;
    const int total = add_lanes(lane < WARPS ? of_warps[lane] : 0);
    if (lane == 0) *state = OWN | total;
    const int before = look_back(states, tile);
    if (lane == 0) *state = INCLUSIVE | (before + total), before_tile = before;
    if (lane == 0 && tile == gridDim.x - 1) *count = before + total;
  }
  __syncthreads();
  int place = before_tile + add_lanes(lane < warp ? of_warps[lane] : 0);
#pragma unroll
  for (float value : values) {
    unsigned votes = __ballot_sync(~0u, value > threshold);
    if (value > threshold) kept[place + __popc(votes & ((1u << lane) - 1))] = value;
    place += __popc(votes);
  }
}
