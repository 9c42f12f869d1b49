// One thread an element.
// @launch relu<<<cdiv(n, 256), 256>>>(x, y, n)
__global__ void relu(const float *x, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = fmaxf(x[i], 0);
}
