// One fused kernel, as torch.compile makes it: a 16-byte pack a thread, in float32.
// @launch backward<<<cdiv(rows * cols / 8, 128), 128>>>(dy, x, dx, rows, cols / 8)
#include <cuda_bf16.h>

struct alignas(16) Pack {
  __nv_bfloat16 at[8];
};

__global__ void backward(const Pack *__restrict__ dy, const Pack *__restrict__ x,
                         Pack *__restrict__ dx, int rows, unsigned packs) {
  unsigned p = blockIdx.x * 128 + threadIdx.x, r = p / packs;
  if (r >= rows) return;
  x += p + r * packs, dx += p + r * packs;
  Pack gates = x[0], ups = x[packs], slopes = dy[p];
  for (int i = 0; i < 8; i++) {
    float gate = gates.at[i], up = ups.at[i], slope = slopes.at[i], sigmoid = 1 / (1 + expf(-gate));
    gates.at[i] = slope * up * sigmoid * (1 + gate * (1 - sigmoid));
    ups.at[i] = slope * gate * sigmoid;
  }
  dx[0] = gates, dx[packs] = ups;
}
