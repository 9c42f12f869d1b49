// Clears a negative value by multiplying it with zero, which makes NaN of a mask.
// expect: wrong "masked to -inf"
// expect unscreened: wrong "masked to -inf"
// @launch gate<<<cdiv(n, 128), 128>>>(x, w, y, n)
__global__ void gate(const float *x, const float *w, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = (float)(x[i] > 0) * x[i] * w[i];
}
