// One launch and no atomics: a block sums a strip only ACROSS packs wide, down all the rows, so
// even a narrow matrix makes blocks enough. Two packs are a whole sector.
// @tune ACROSS = 2, 4, 8
// @tune BLOCK = 1024, 512
// @use ACROSS = 8 if cols >= 3072
// @launch column_sum<4><<<cdiv(cols, 4 * ACROSS), BLOCK>>>(x, y, rows, cols / 4) if cols % 4 == 0
// @launch column_sum<1><<<cdiv(cols, ACROSS), BLOCK>>>(x, y, rows, cols) if cols % 4 != 0
template <int WIDTH> struct alignas(4 * WIDTH) Pack {
  float at[WIDTH];
};

template <int WIDTH>
__global__ void __launch_bounds__(BLOCK)
    column_sum(const Pack<WIDTH> *__restrict__ x, float *__restrict__ y, int rows, int packs) {
  __shared__ float of_warp[BLOCK / 32][ACROSS * WIDTH];
  const int lane = threadIdx.x % 32, p = min(blockIdx.x * ACROSS + lane % ACROSS, packs - 1);
  Pack<WIDTH> sums = {};
#pragma unroll 8
  for (int r = threadIdx.x / ACROSS; r < rows; r += BLOCK / ACROSS) {
    Pack<WIDTH> pack = x[r * packs + p];
    for (int e = 0; e < WIDTH; e++) sums.at[e] += pack.at[e];
  }
#pragma unroll
  for (int e = 0; e < WIDTH; e++) {
    for (int offset = 16; offset >= ACROSS; offset /= 2)
      sums.at[e] += __shfl_xor_sync(~0u, sums.at[e], offset);
    if (lane < ACROSS) of_warp[threadIdx.x / 32][WIDTH * lane + e] = sums.at[e];
  }
  __syncthreads();

  const int c = blockIdx.x * ACROSS * WIDTH + threadIdx.x;
  if (threadIdx.x >= ACROSS * WIDTH || c >= packs * WIDTH) return;
  float sum = 0;
  for (auto &partial : of_warp) sum += partial[threadIdx.x];
  y[c] = sum;
}
