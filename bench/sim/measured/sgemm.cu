// The textbook kernel: square tiles of a and b in shared memory, one thread an element of c.
// @launch sgemm<<<dim3(cdiv(n, 16), cdiv(m, 16)), dim3(16, 16)>>>(a, b, c, m, n, k)
constexpr int TILE = 16;

__global__ void sgemm(const float *a, const float *b, float *c, int m, int n, int k) {
  __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int i = blockIdx.y * TILE + ty, j = blockIdx.x * TILE + tx;

  float sum = 0;
  for (int first = 0; first < k; first += TILE) {
    a_tile[ty][tx] = i < m && first + tx < k ? a[i * k + first + tx] : 0;
    b_tile[ty][tx] = first + ty < k && j < n ? b[(first + ty) * n + j] : 0;
    __syncthreads();
    for (int p = 0; p < TILE; p++) sum += a_tile[ty][p] * b_tile[p][tx];
    __syncthreads();
  }
  if (i < m && j < n) c[i * n + j] = sum;
}
