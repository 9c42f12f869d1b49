// As PyTorch's clip_grad_norm_: a reduction and then a scaling, both in 16-byte packs.
// @scratch squares float32[1]
// @zero squares
// @launch measure<<<min(cdiv(n, 8192), 4 * sm_count), 512>>>(grad, squares, n)
// @launch apply<<<cdiv(n, 2048), 512>>>(grad, squares, clipped, norm, n, max_norm)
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

__global__ void measure(const float *__restrict__ grad, float *squares, int n) {
  const int thread = blockIdx.x * 512 + threadIdx.x, tail = n / 4 * 4 + thread;
  float share = tail < n ? grad[tail] * grad[tail] : 0;
#pragma unroll 4
  for (int p = thread; p < n / 4; p += gridDim.x * 512) {
    float4 v = ((const float4 *)grad)[p];
    share += v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
  }
  share = block_sum(share);
  if (threadIdx.x == 0) atomicAdd(squares, share);
}

__global__ void apply(const float *__restrict__ grad, const float *__restrict__ squares,
                      float *__restrict__ clipped, float *length, int n, float max_norm) {
  const float root = sqrtf(*squares), scale = fminf(1, max_norm / (root + 1e-6f));
  int i = 4 * (blockIdx.x * 512 + threadIdx.x);
  if (i == 0) *length = root;
  if (i + 4 <= n) {
    float4 v = (const float4 &)grad[i];
    (float4 &)clipped[i] = {v.x * scale, v.y * scale, v.z * scale, v.w * scale};
  } else {
    for (; i < n; i++) clipped[i] = grad[i] * scale;
  }
}
