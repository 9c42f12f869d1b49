// @launch convolve<<<dim3(cdiv(n, 256), n), 256>>>(image, out, n)
__global__ void convolve(const float *image, float *out, int n) {
  int x = blockIdx.x * 256 + threadIdx.x;
  const float *in = image + blockIdx.y * (n + 14) + x;
  if (x < n) out[blockIdx.y * n + x] = in[0] + 2 * in[1] + 3 * in[2];
}
