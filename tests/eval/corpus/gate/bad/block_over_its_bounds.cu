// Is launched with more threads than its __launch_bounds__ allow.
// expect: malformed "__launch_bounds__"
// @launch gate<<<cdiv(n, 256), 256>>>(x, w, y, n)
__global__ void __launch_bounds__(128) gate(const float *x, const float *w, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = fmaxf(x[i], 0) * w[i];
}
