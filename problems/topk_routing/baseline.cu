// One warp a token. It copies the logits to shared memory, and `top` times finds the largest by
// shuffles and strikes it out with a NaN, since a logit may be -inf. Lane i keeps the ith choice.
// @launch route<<<cdiv(tokens, 4), dim3(32, 4)>>>(logits, chosen, gates, tokens, experts, top)
#include <cuda_bf16.h>

constexpr int WARPS = 4, MOST_EXPERTS = 256;

__global__ void route(const __nv_bfloat16 *logits, int *chosen, float *gates, int tokens,
                      int experts, int top) {
  __shared__ float rows[WARPS][MOST_EXPERTS];
  const int t = blockIdx.x * WARPS + threadIdx.y, lane = threadIdx.x;
  if (t >= tokens) return;
  float *row = rows[threadIdx.y], kept = -INFINITY;
  for (int e = lane; e < experts; e += 32) row[e] = logits[t * experts + e];

  for (int i = 0; i < top; i++) {
    float best = -INFINITY;
    int expert = MOST_EXPERTS;
    for (int e = lane; e < experts; e += 32)
      if (row[e] > best || (row[e] == best && e < expert)) best = row[e], expert = e;
    for (int offset = 16; offset > 0; offset /= 2) {
      float other = __shfl_xor_sync(~0u, best, offset);
      int its = __shfl_xor_sync(~0u, expert, offset);
      if (other > best || (other == best && its < expert)) best = other, expert = its;
    }
    if (lane == expert % 32) row[expert] = NAN;
    if (lane == i) kept = best, chosen[t * top + i] = expert;
  }

  float weight = expf(kept - __shfl_sync(~0u, kept, 0)), total = weight;
  for (int offset = 16; offset > 0; offset /= 2) total += __shfl_xor_sync(~0u, total, offset);
  if (lane < top) gates[t * top + lane] = weight / total;
}
