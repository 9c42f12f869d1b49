// As PyTorch's vectorised elementwise kernel: 128 threads, each with two 16-byte packs in flight.
// @launch relu<<<cdiv(n, 1024), 128>>>(x, y, n)
struct alignas(16) Pack {
  float at[4];
};

__global__ void relu(const float *__restrict__ x, float *__restrict__ y, int n) {
  x += blockIdx.x * 1024, y += blockIdx.x * 1024, n -= blockIdx.x * 1024;
  if (n < 1024) {
    for (int i = threadIdx.x; i < n; i += 128) y[i] = fmaxf(x[i], 0);
    return;
  }
  Pack packs[2];
  for (int i = 0; i < 2; i++) packs[i] = ((const Pack *)x)[128 * i + threadIdx.x];
  for (int i = 0; i < 2; i++) {
    for (float &value : packs[i].at) value = fmaxf(value, 0);
    ((Pack *)y)[128 * i + threadIdx.x] = packs[i];
  }
}
