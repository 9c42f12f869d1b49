// PyTorch's softmax, fused with the gradient as torch.compile fuses it: a warp for a short row and a
// block for a long one, with three passes in 16-byte packs.
// @launch backward<<<rows, vocab <= 1024 ? 32 : 1024>>>(dloss, logits, labels, dlogits, vocab)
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

__device__ float warp_sum(float value) {
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_xor_sync(~0u, value, offset);
  return value;
}

// A kernel may call this once.
__device__ float block_sum(float value) {
  __shared__ float of_warp[32];
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  return warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? of_warp[threadIdx.x % 32] : 0);
}

__device__ float warp_max(float value) {
  for (int offset = 16; offset > 0; offset /= 2)
    value = fmaxf(value, __shfl_xor_sync(~0u, value, offset));
  return value;
}

// A kernel may call this once.
__device__ float block_max(float value) {
  __shared__ float of_warp[32];
  value = warp_max(value);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  return warp_max(threadIdx.x % 32 < blockDim.x / 32 ? of_warp[threadIdx.x % 32] : -INFINITY);
}

__global__ void __launch_bounds__(1024)
    backward(const float *dloss, const float *__restrict__ logits, const int *labels,
             float *__restrict__ dlogits, int vocab) {
  const Row row(blockIdx.x * vocab, vocab);
  logits += blockIdx.x * vocab;
  const Pack *packs = (const Pack *)(logits + row.head);
  const float edge = row.edge < vocab ? logits[row.edge] : -INFINITY;

  float largest = edge;
#pragma unroll 4
  for (int p = threadIdx.x; p < row.packs; p += blockDim.x)
    for (Pack pack = packs[p]; float value : pack.at) largest = fmaxf(largest, value);
  largest = block_max(largest);
  float sum = expf(edge - largest);
#pragma unroll 4
  for (int p = threadIdx.x; p < row.packs; p += blockDim.x)
    for (Pack pack = packs[p]; float value : pack.at) sum += expf(value - largest);
  sum = block_sum(sum);

  const float slope = dloss[blockIdx.x], scale = 1 / sum;
  const int label = labels[blockIdx.x];
  auto gradient = [&](float logit, int c) {
    return slope * (expf(logit - largest) * scale - (c == label));
  };
  dlogits += blockIdx.x * vocab;
  if (row.edge < vocab) dlogits[row.edge] = gradient(edge, row.edge);
#pragma unroll 4
  for (int p = threadIdx.x; p < row.packs; p += blockDim.x) {
    Pack pack = packs[p];
    for (int e = 0; e < 4; e++) pack.at[e] = gradient(pack.at[e], row.head + 4 * p + e);
    ((Pack *)(dlogits + row.head))[p] = pack;
  }
}
