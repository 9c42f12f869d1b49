// Takes values as small as gradients for zero.
// expect: wrong "2^-27"
// @launch gate<<<cdiv(n, 128), 128>>>(x, w, y, n)
__global__ void gate(const float *x, const float *w, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] > 1e-7f ? x[i] * w[i] : 0;
}
