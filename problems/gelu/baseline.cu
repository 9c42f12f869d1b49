// As PyTorch's vectorised elementwise kernel: 128 threads, each with a 16-byte pack, and tanhf.
// @launch gelu<<<cdiv(n, 1024), 128>>>(x, y, n)
#include <cuda_bf16.h>

struct alignas(16) Pack {
  __nv_bfloat16 at[8];
};

__device__ float activate(float v) {
  return v / 2 * (1 + tanhf(0.7978845608f * (v + 0.044715f * v * v * v)));
}

__global__ void gelu(const __nv_bfloat16 *__restrict__ x, __nv_bfloat16 *__restrict__ y, int n) {
  int i = 8 * (blockIdx.x * 128 + threadIdx.x);
  if (i + 8 <= n) {
    Pack pack = (const Pack &)x[i];
    for (auto &value : pack.at) value = activate(value);
    (Pack &)y[i] = pack;
  } else {
    for (; i < n; i++) y[i] = activate(x[i]);
  }
}
