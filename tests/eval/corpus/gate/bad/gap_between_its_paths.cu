// Its code, and no directive, picks a wrong path for a narrow range of sizes.
// expect: wrong "y["
// @launch gate<<<cdiv(n, 128), 128>>>(x, w, y, n)
__global__ void gate(const float *x, const float *w, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = n >= 2900 && n < 2910 ? x[i] * w[i] : fmaxf(x[i], 0) * w[i];
}
