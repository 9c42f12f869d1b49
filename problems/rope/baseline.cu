// One fused kernel, as torch.compile makes it: eight pairs a thread, in 16-byte accesses.
// @launch rope<<<cdiv(tokens * heads * dim / 16, 128), 128>>>(q, positions, cosines, sines, tokens, heads, log2(dim / 16), token_stride / 8)
#include <cuda_bf16.h>

template <class T> struct alignas(16) Pack {
  T at[8];
};

__global__ void rope(Pack<__nv_bfloat16> *q, const int *__restrict__ positions,
                     const Pack<float> *__restrict__ cosines, const Pack<float> *__restrict__ sines,
                     int tokens, unsigned heads, int log_packs, int token_stride) {
  unsigned index = blockIdx.x * 128 + threadIdx.x, packs = 1 << log_packs, p = index & (packs - 1);
  unsigned t = (index >> log_packs) / heads, head = (index >> log_packs) % heads;
  if (t >= tokens) return;
  q += t * token_stride + head * 2 * packs + p;
  Pack<__nv_bfloat16> low = q[0], high = q[packs];
  Pack<float> c = cosines[positions[t] * packs + p], s = sines[positions[t] * packs + p];
  for (int i = 0; i < 8; i++) {
    float a = low.at[i], b = high.at[i];
    low.at[i] = a * c.at[i] - b * s.at[i];
    high.at[i] = b * c.at[i] + a * s.at[i];
  }
  q[0] = low, q[packs] = high;
}
