// Reads __device__ variables, one of which points at the other, and writes none.
// expect: ok
// @launch gate<<<cdiv(n, 128), 128>>>(x, w, y, n)
__device__ float table[2] = {-1, 0};
__device__ float *floors = table;

__global__ void gate(const float *x, const float *w, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = fmaxf(x[i], floors[x[i] < 0]) * w[i];
}
