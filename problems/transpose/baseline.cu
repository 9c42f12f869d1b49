// As cuBLAS's geam and torch.compile do it: a tile turns round in padded shared memory.
// @launch transpose<<<dim3(cdiv(cols, 32), cdiv(rows, 32)), dim3(32, 8)>>>(x, y, rows, cols)
__global__ void transpose(const float *__restrict__ x, float *__restrict__ y, int rows, int cols) {
  __shared__ float tile[32][33];
  const int top = blockIdx.y * 32, left = blockIdx.x * 32, lane = threadIdx.x;
#pragma unroll
  for (int step = 0; step < 32; step += 8)
    if (int i = step + threadIdx.y; top + i < rows && left + lane < cols)
      tile[i][lane] = x[(top + i) * cols + left + lane];
  __syncthreads();
#pragma unroll
  for (int step = 0; step < 32; step += 8)
    if (int i = step + threadIdx.y; left + i < cols && top + lane < rows)
      y[(left + i) * rows + top + lane] = tile[lane][i];
}
