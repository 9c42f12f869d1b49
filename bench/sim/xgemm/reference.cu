// @launch gemm<<<dim3(n / 128, n), 128>>>(a, b, c, n)
__global__ void gemm(const float *a, const float *b, float *c, int n) {
  int i = blockIdx.x * 128 + threadIdx.x, j = blockIdx.y;
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[k * n + i] * b[k * n + j];
  c[j * n + i] = sum;
}
