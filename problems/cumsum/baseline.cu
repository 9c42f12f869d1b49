// A block a row, as torch.compile scans it, on three levels: a thread's pack in registers, a warp's
// packs by shuffles, and the warps' totals through shared memory.
// @launch cumsum<4><<<rows, 512>>>(x, y, cols / 4) if cols % 4 == 0
// @launch cumsum<1><<<rows, 512>>>(x, y, cols) if cols % 4 != 0
constexpr int BLOCK = 512, WARPS = BLOCK / 32;

template <int WIDTH> struct alignas(4 * WIDTH) Pack { float at[WIDTH]; };

__device__ float warp_scan(float value) {
  for (int step = 1; step < 32; step *= 2) {
    float before = __shfl_up_sync(~0u, value, step);
    if (threadIdx.x % 32 >= step) value += before;
  }
  return value;
}

// The inclusive scan's value in the lane before `lane`.
__device__ float before(float scanned, int lane) {
  float value = __shfl_sync(~0u, scanned, max(lane - 1, 0));
  return lane > 0 ? value : 0;
}

template <int WIDTH>
__global__ void __launch_bounds__(BLOCK)
    cumsum(const Pack<WIDTH> *__restrict__ x, Pack<WIDTH> *__restrict__ y, int packs) {
  __shared__ float totals[2][WARPS];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  x += blockIdx.x * packs;
  y += blockIdx.x * packs;

  float carry = 0;
  for (int first = 0, turn = 0; first < packs; first += BLOCK, turn ^= 1) {
    int p = first + threadIdx.x;
    Pack<WIDTH> pack = {};
    if (p < packs) pack = x[p];
    for (int i = 1; i < WIDTH; i++) pack.at[i] += pack.at[i - 1];

    float of_lanes = warp_scan(pack.at[WIDTH - 1]);
    if (lane == 31) totals[turn][warp] = of_lanes;
    __syncthreads();
    float of_warps = warp_scan(lane < WARPS ? totals[turn][lane] : 0);

    float offset = carry + before(of_warps, warp) + before(of_lanes, lane);
    for (float &value : pack.at) value += offset;
    if (p < packs) y[p] = pack;
    carry += __shfl_sync(~0u, of_warps, 31);
  }
}
