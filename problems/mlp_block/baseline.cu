// As torch.compile runs it: cuBLAS for the GEMMs, and a kernel for the norm and for the gate.
// @scratch normed float16[tokens, dim]
// @scratch gate float16[tokens, hidden]
// @scratch up float16[tokens, hidden]
// @launch rmsnorm<<<tokens, 32>>>(x, gain, normed, dim / 8, eps)
// @gemm gate[tokens, hidden] = normed[tokens, dim] * w_gate[dim, hidden]
// @gemm up[tokens, hidden] = normed[tokens, dim] * w_up[dim, hidden]
// @launch swiglu<<<cdiv(tokens * hidden / 8, 256), 256>>>(gate, up, tokens * hidden / 8)
// @gemm y[tokens, dim] = gate[tokens, hidden] * w_down[hidden, dim] + x[tokens, dim]
#include <cuda_fp16.h>

struct alignas(16) Pack {
  half values[8];
};

__global__ void rmsnorm(const Pack *x, const Pack *gain, Pack *y, int packs, float eps) {
  x += blockIdx.x * packs;
  y += blockIdx.x * packs;
  float squares = 0;
  for (int c = threadIdx.x; c < packs; c += 32) {
    Pack own = x[c];
    for (float value : own.values) squares += value * value;
  }
  for (int offset = 16; offset > 0; offset /= 2) squares += __shfl_xor_sync(~0u, squares, offset);
  float scale = rsqrtf(squares / (8 * packs) + eps);
  for (int c = threadIdx.x; c < packs; c += 32) {
    Pack own = x[c], gains = gain[c];
    for (int j = 0; j < 8; j++)
      own.values[j] = (float)gains.values[j] * (float)own.values[j] * scale;
    y[c] = own;
  }
}

__global__ void swiglu(Pack *gate, const Pack *up, int packs) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= packs) return;
  Pack gates = gate[i], ups = up[i];
  for (int j = 0; j < 8; j++) {
    float g = gates.values[j];
    gates.values[j] = g / (1 + expf(-g)) * (float)ups.values[j];
  }
  gate[i] = gates;
}
