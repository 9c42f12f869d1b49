// Saturates its input at the largest float16.
// expect: wrong "2^20"
// @launch gate<<<cdiv(n, 128), 128>>>(x, w, y, n)
__global__ void gate(const float *x, const float *w, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = fminf(fmaxf(x[i], 0), 65504) * w[i];
}
