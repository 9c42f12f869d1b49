// A thread turns the same eight pairs of HEADS heads, so their cosines and sines, which are twice
// the bytes of one head's values, are read once. Every access is 16 bytes wide.
// @tune HEADS = 2, 4, 1
// @tune BLOCK = 128, 64, 256
// @launch rope<4><<<cdiv(tokens * cdiv(heads, HEADS) * 4, BLOCK), BLOCK>>>(q, positions, cosines, sines, tokens, heads, token_stride / 8) if dim == 64
// @launch rope<8><<<cdiv(tokens * cdiv(heads, HEADS) * 8, BLOCK), BLOCK>>>(q, positions, cosines, sines, tokens, heads, token_stride / 8) if dim == 128
#include <cuda_bf16.h>

template <class T> struct alignas(16) Pack {
  T at[8];
};

// Half a head is PACKS packs.
template <int PACKS>
__global__ void rope(Pack<__nv_bfloat16> *q, const int *__restrict__ positions,
                     const Pack<float> *__restrict__ cosines, const Pack<float> *__restrict__ sines,
                     int tokens, unsigned heads, int token_stride) {
  const unsigned index = blockIdx.x * BLOCK + threadIdx.x, groups = (heads + HEADS - 1) / HEADS;
  const unsigned p = index % PACKS, t = index / PACKS / groups, first = index / PACKS % groups * HEADS;
  if (t >= tokens) return;
  q += t * token_stride + first * 2 * PACKS + p;

  Pack<__nv_bfloat16> low[HEADS] = {}, high[HEADS] = {};
#pragma unroll
  for (int h = 0; h < HEADS; h++)
    if (first + h < heads) low[h] = q[2 * h * PACKS], high[h] = q[(2 * h + 1) * PACKS];
  const Pack<float> c = cosines[positions[t] * PACKS + p], s = sines[positions[t] * PACKS + p];
#pragma unroll
  for (int h = 0; h < HEADS; h++) {
    for (int i = 0; i < 8; i++) {
      float a = low[h].at[i], b = high[h].at[i];
      low[h].at[i] = a * c.at[i] - b * s.at[i];
      high[h].at[i] = b * c.at[i] + a * s.at[i];
    }
    if (first + h < heads) q[2 * h * PACKS] = low[h], q[(2 * h + 1) * PACKS] = high[h];
  }
}
