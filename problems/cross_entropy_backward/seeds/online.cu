// One pass finds the maximum and the sum, PACKS 16-byte packs at a time. The second pass runs
// backward, so it starts with the packs that are still in registers and goes on to those that are
// likeliest to be in the cache. A row of up to 4,096 * PACKS logits is read only once.
// @tune PACKS = 8, 4
// @launch backward<<<rows, 32 * min(cdiv(vocab, 128 * PACKS), 32)>>>(dloss, logits, labels, dlogits, vocab)
#include <cfloat>

struct alignas(16) Pack {
  float at[4];
};

// A row of any length and alignment, as whole 16-byte packs and up to six values at its two ends.
struct Row {
  int head, packs, edge; // `edge` is the column of this thread's end value, if it is in the row

  __device__ Row(int start, int length) {
    head = min(-start & 3, length), packs = (length - head) / 4;
    edge = threadIdx.x < head ? threadIdx.x : threadIdx.x + 4 * packs;
  }
};

struct Partial {
  float largest, sum; // the sum of exp(logit - largest)
};

__device__ Partial warp_combine(Partial p) {
  float largest = p.largest;
  for (int offset = 16; offset > 0; offset /= 2)
    largest = fmaxf(largest, __shfl_xor_sync(~0u, largest, offset));
  float sum = p.sum * __expf(p.largest - largest);
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  return {largest, sum};
}

__device__ Partial block_combine(Partial p) {
  __shared__ Partial of_warp[32];
  p = warp_combine(p);
  if (blockDim.x == 32) return p;
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = p;
  __syncthreads();
  return warp_combine(threadIdx.x % 32 < blockDim.x / 32 ? of_warp[threadIdx.x % 32] : Partial{-FLT_MAX, 0});
}

// Reads a thread's next PACKS packs into `held`, and adds them to `p` with one rescaling.
__device__ void absorb(Partial &p, Pack (&held)[PACKS], const Pack *packs, int first, int count) {
  float largest = p.largest;
#pragma unroll
  for (int i = 0; i < PACKS; i++) {
    held[i] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY};
    if (first + i * blockDim.x < count) held[i] = packs[first + i * blockDim.x];
  }
#pragma unroll
  for (Pack &pack : held)
    for (float value : pack.at) largest = fmaxf(largest, value);
  p = {largest, p.sum * __expf(p.largest - largest)};
#pragma unroll
  for (Pack &pack : held)
    for (float value : pack.at) p.sum += __expf(value - largest);
}

__global__ void __launch_bounds__(1024)
    backward(const float *__restrict__ dloss, const float *__restrict__ logits,
             const int *__restrict__ labels, float *__restrict__ dlogits, int vocab) {
  const Row row(blockIdx.x * vocab, vocab);
  logits += blockIdx.x * vocab;
  const Pack *packs = (const Pack *)(logits + row.head);
  const float edge = row.edge < vocab ? logits[row.edge] : -INFINITY;
  const int stride = PACKS * blockDim.x;

  Partial p = {fmaxf(edge, -FLT_MAX), edge > -INFINITY ? 1.0f : 0.0f};
  Pack held[PACKS];
  int first = threadIdx.x - stride;
  do absorb(p, held, packs, first += stride, row.packs);
  while (first + stride < row.packs);
  p = block_combine(p);

  const float slope = dloss[blockIdx.x], scale = slope / p.sum;
  const int label = labels[blockIdx.x];
  auto gradient = [&](float logit, bool chosen) {
    return __expf(logit - p.largest) * scale - (chosen ? slope : 0);
  };
  dlogits += blockIdx.x * vocab;
  if (row.edge < vocab) dlogits[row.edge] = gradient(edge, row.edge == label);
  for (;;) {
#pragma unroll
    for (int i = 0; i < PACKS; i++) {
      int at = first + i * blockDim.x, place = label - row.head - 4 * at;
      for (int e = 0; e < 4; e++) held[i].at[e] = gradient(held[i].at[e], e == place);
      if (at < row.packs) ((Pack *)(dlogits + row.head))[at] = held[i];
    }
    if ((first -= stride) < 0) return;
#pragma unroll
    for (int i = 0; i < PACKS; i++) held[i] = packs[first + i * blockDim.x];
  }
}
