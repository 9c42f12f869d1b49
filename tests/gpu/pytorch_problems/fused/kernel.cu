// @launch fused<<<cdiv(n, 1024), 256>>>(x, y, n)
__global__ void fused(const float *__restrict__ x, float *__restrict__ y, int n) {
#pragma unroll
  for (int j = 0; j < 4; j++) {
    int i = blockIdx.x * 1024 + j * 256 + threadIdx.x;
    if (i < n) y[i] = x[i] / (1 + expf(-x[i])) + 1;
  }
}
