// As PyTorch's reduction over an outer dimension: a thread sums a 16-byte pack of columns, blocks
// share out the rows, and they meet in global memory, which is cleared first.
// @zero y
// @launch column_sum<4><<<dim3(cdiv(cols, 128), cdiv(rows, 128)), dim3(32, 4)>>>(x, y, rows, cols / 4) if cols % 4 == 0
// @launch column_sum<1><<<dim3(cdiv(cols, 32), cdiv(rows, 128)), dim3(32, 4)>>>(x, y, rows, cols) if cols % 4 != 0
template <int WIDTH> struct alignas(4 * WIDTH) Pack {
  float at[WIDTH];
};

template <int WIDTH>
__global__ void column_sum(const Pack<WIDTH> *__restrict__ x, float *y, int rows, int packs) {
  __shared__ Pack<WIDTH> of_warp[4][32];
  const int p = blockIdx.x * 32 + threadIdx.x, end = min(rows, blockIdx.y * 128 + 128);
  if (p >= packs) return;
  Pack<WIDTH> sums = {};
#pragma unroll 4
  for (int r = blockIdx.y * 128 + threadIdx.y; r < end; r += 4) {
    Pack<WIDTH> pack = x[r * packs + p];
    for (int e = 0; e < WIDTH; e++) sums.at[e] += pack.at[e];
  }
  of_warp[threadIdx.y][threadIdx.x] = sums;
  __syncthreads();
  if (threadIdx.y >= WIDTH) return;
  float sum = 0;
  for (auto &partial : of_warp) sum += partial[threadIdx.x].at[threadIdx.y];
  atomicAdd(&y[WIDTH * p + threadIdx.y], sum);
}
