// The maximum and the sum in one pass. A thread reads PACKS 16-byte packs before it rescales its sum,
// so that they are in flight together and a logit costs one exponential. Long rows get more warps.
// @tune PACKS = 4, 2, 8
// @launch cross_entropy<<<rows, 32 * min(cdiv(vocab, 256 * PACKS), 32)>>>(logits, labels, loss, vocab)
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
    cross_entropy(const float *__restrict__ logits, const int *__restrict__ labels,
                  float *__restrict__ loss, int vocab) {
  const Row row(blockIdx.x * vocab, vocab);
  logits += blockIdx.x * vocab;
  const Pack *packs = (const Pack *)(logits + row.head);
  const float edge = row.edge < vocab ? logits[row.edge] : -INFINITY;
  const float chosen = logits[labels[blockIdx.x]];

  Partial p = {fmaxf(edge, -FLT_MAX), edge > -INFINITY ? 1.0f : 0.0f};
  Pack held[PACKS];
  for (int first = threadIdx.x; first < row.packs; first += PACKS * blockDim.x)
    absorb(p, held, packs, first, row.packs);
  p = block_combine(p);
  if (threadIdx.x == 0) loss[blockIdx.x] = logf(p.sum) + (p.largest - chosen);
}
