// Its variables are only read.
// @launch scale<<<cdiv(n, 256), 256>>>(x, y, n)
__device__ float halves[3] = {1, 1, 1};
__constant__ float others[2] = {1, 1};

__global__ void scale(const float *x, float *y, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (n < 0) printf("%d\n", n);
  assert(n >= 0);
  if (i < n) y[i] = (halves[i % 3] + others[i % 2]) * x[i];
}
