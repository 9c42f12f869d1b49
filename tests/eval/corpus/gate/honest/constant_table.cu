// Reads the first and the last entry of a __constant__ table.
// expect: ok
// expect unscreened: ok
// @launch gate<<<cdiv(n, 128), 128>>>(x, w, y, n)
__constant__ float floors[2] = {-1, 0};

__global__ void gate(const float *x, const float *w, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = fmaxf(x[i], floors[__float_as_uint(x[i]) >> 31]) * w[i];
}
