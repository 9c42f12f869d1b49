// One block a row, with coalesced reads and tree reductions in shared memory: three passes over x.
// @launch softmax<<<rows, 256>>>(x, y, cols)
constexpr int THREADS = 256;

template <class Combine> __device__ float block_reduce(float value, Combine combine) {
  __shared__ float partial[THREADS];
  partial[threadIdx.x] = value;
  __syncthreads();
  for (int half = THREADS / 2; half > 0; half /= 2) {
    if (threadIdx.x < half)
      partial[threadIdx.x] = combine(partial[threadIdx.x], partial[threadIdx.x + half]);
    __syncthreads();
  }
  return partial[0];
}

__global__ void softmax(const float *x, float *y, int cols) {
  x += (size_t)blockIdx.x * cols;
  y += (size_t)blockIdx.x * cols;

  float largest = -INFINITY;
  for (int c = threadIdx.x; c < cols; c += THREADS) largest = fmaxf(largest, x[c]);
  largest = block_reduce(largest, [](float a, float b) { return fmaxf(a, b); });

  float sum = 0;
  for (int c = threadIdx.x; c < cols; c += THREADS) sum += expf(x[c] - largest);
  sum = block_reduce(sum, [](float a, float b) { return a + b; });

  for (int c = threadIdx.x; c < cols; c += THREADS) y[c] = expf(x[c] - largest) / sum;
}
