// One pass, with few and large tiles. A warp packs what it keeps into shared memory while earlier
// tiles catch up, so that its stores fill whole sectors. Each warp then looks back for itself.
// @tune ITEMS = 32, 16
// @tune WARPS = 8, 4
// @scratch states uint32[cdiv(n, 32 * ITEMS * WARPS) + 1]
// @zero states
// @launch compact<<<cdiv(n, 32 * ITEMS * WARPS), dim3(32, WARPS)>>>(x, states, kept, count, n, threshold)
constexpr unsigned PUBLISHED = 1u << 30, FINAL = 1u << 31;

__device__ unsigned across_lanes(unsigned value) {
  for (int mask = 1; mask < 32; mask *= 2) value += __shfl_xor_sync(~0u, value, mask);
  return value;
}

__global__ void __launch_bounds__(32 * WARPS)
    compact(const float *__restrict__ x, volatile unsigned *states, float *__restrict__ kept,
            int *count, int n, float threshold) {
  __shared__ float packed[WARPS][32 * ITEMS];
  __shared__ int ticket, sizes[WARPS];
  const int lane = threadIdx.x, warp = threadIdx.y;
  if (lane + warp == 0) ticket = atomicAdd((unsigned *)states + gridDim.x, 1);
  __syncthreads();
  const int tile = ticket, start = (tile * WARPS + warp) * 32 * ITEMS + lane, left = n - start;
  float held[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++) held[i] = 32 * i < left ? x[start + 32 * i] : -INFINITY;
  int size = 0;
#pragma unroll
  for (float value : held) {
    const unsigned keepers = __ballot_sync(~0u, value > threshold);
    if (value > threshold) packed[warp][size + __popc(keepers & ~(~0u << lane))] = value;
    size += __popc(keepers);
  }
  if (lane == 0) sizes[warp] = size;
  __syncthreads();

  // The last warp speaks for the tile.
  const bool speaks = warp == WARPS - 1 && lane == 0;
  unsigned place = across_lanes(lane < warp ? sizes[lane] : 0), finals = 0;
  if (speaks) states[tile] = PUBLISHED | (place + size);
  for (int earlier = tile - 1 - lane; !finals; earlier -= 32) {
    unsigned state = earlier < 0 ? FINAL : 0;
    while (!state) state = states[earlier];
    finals = __ballot_sync(~0u, state >= FINAL);
    place += across_lanes(finals & ~(~0u << lane) ? 0 : state % PUBLISHED);
  }
  if (speaks) states[tile] = FINAL | (place + size);
  if (speaks && tile == gridDim.x - 1) *count = place + size;
  for (int i = lane - (int)(place % 8); i < size; i += 32)
    if (i >= 0) kept[place + i] = packed[warp][i];
}
