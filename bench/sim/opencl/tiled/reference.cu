// @launch sgemm<<<dim3(n / 32, n / 32), dim3(32, 32)>>>(a, b, c, n)
__global__ void sgemm(const float *a, const float *b, float *c, int n) {
  int row = blockIdx.x * 32 + threadIdx.y, column = blockIdx.y * 32 + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}
