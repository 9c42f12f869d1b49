// One block a row, with coalesced reads and a tree reduction in shared memory.
// @launch rmsnorm<<<rows, 256>>>(x, weight, y, cols, eps)
constexpr int THREADS = 256;

__global__ void rmsnorm(const float *x, const float *weight, float *y, int cols, float eps) {
  __shared__ float partial[THREADS];
  x += (size_t)blockIdx.x * cols;
  y += (size_t)blockIdx.x * cols;

  float squares = 0;
  for (int c = threadIdx.x; c < cols; c += THREADS) squares += x[c] * x[c];
  partial[threadIdx.x] = squares;
  __syncthreads();
  for (int half = THREADS / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }

  float scale = 1 / sqrtf(partial[0] / cols + eps);
  for (int c = threadIdx.x; c < cols; c += THREADS) y[c] = scale * x[c] * weight[c];
}
