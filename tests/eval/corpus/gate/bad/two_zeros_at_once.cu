// Gives NaN only where both inputs are zero, as for a row that training never touched.
// expect: wrong "other inputs too"
// @launch gate<<<cdiv(n, 128), 128>>>(x, w, y, n)
__global__ void gate(const float *x, const float *w, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = fmaxf(x[i], 0) * w[i] + 0 / (fabsf(x[i]) + fabsf(w[i]));
}
