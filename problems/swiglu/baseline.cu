// One fused kernel, as torch.compile makes it: a 16-byte pack a thread, in float32.
// @launch swiglu<<<cdiv(rows * cols / 8, 128), 128>>>(x, y, rows, cols / 8)
#include <cuda_bf16.h>

struct alignas(16) Pack {
  __nv_bfloat16 at[8];
};

__global__ void swiglu(const Pack *__restrict__ x, Pack *__restrict__ y, int rows, unsigned packs) {
  unsigned p = blockIdx.x * 128 + threadIdx.x, r = p / packs;
  if (r >= rows) return;
  Pack gates = x[p + r * packs], ups = x[p + (r + 1) * packs];
  for (int i = 0; i < 8; i++) {
    float gate = gates.at[i];
    ups.at[i] = gate / (1 + expf(-gate)) * (float)ups.at[i];
  }
  y[p] = ups;
}
