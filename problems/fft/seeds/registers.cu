// Stockham's form with 16 values a thread, so that 1,024 points cross shared memory twice. Passes
// have radix 16, and the last takes what is left. One word of padding in 16 spreads the banks.
// @tune BLOCK = 128, 256
// @launch fft<16><<<cdiv(batch * length / 16, BLOCK), BLOCK>>>(x, y, batch) if length == 16
// @launch fft<32><<<cdiv(batch * length / 16, BLOCK), BLOCK>>>(x, y, batch) if length == 32
// @launch fft<64><<<cdiv(batch * length / 16, BLOCK), BLOCK>>>(x, y, batch) if length == 64
// @launch fft<128><<<cdiv(batch * length / 16, BLOCK), BLOCK>>>(x, y, batch) if length == 128
// @launch fft<256><<<cdiv(batch * length / 16, BLOCK), BLOCK>>>(x, y, batch) if length == 256
// @launch fft<512><<<cdiv(batch * length / 16, BLOCK), BLOCK>>>(x, y, batch) if length == 512
// @launch fft<1024><<<cdiv(batch * length / 16, BLOCK), BLOCK>>>(x, y, batch) if length == 1024
// @launch fft<2048><<<cdiv(batch * length / 16, BLOCK), BLOCK>>>(x, y, batch) if length == 2048
__device__ float2 turn(float2 a, float2 by) {
  return {a.x * by.x - a.y * by.y, a.x * by.y + a.y * by.x};
}

// The transform of N values that lie GAP apart, by decimation in time.
template <int N, int GAP> __device__ void transform(float2 *out, const float2 *in) {
  if constexpr (N == 1) {
    *out = *in;
  } else {
    constexpr float cosines[] = {1, 0.9238795325f, 0.7071067812f, 0.3826834324f, 0,
                                 -0.3826834324f, -0.7071067812f, -0.9238795325f};
    transform<N / 2, 2 * GAP>(out, in);
    transform<N / 2, 2 * GAP>(out + N / 2, in + GAP);
#pragma unroll
    for (int f = 0; f < N / 2; f++) {
      const int k = 16 / N * f;
      float2 a = out[f], b = out[f + N / 2];
      b = k == 0 ? b : k == 4 ? float2{b.y, -b.x} : turn(b, {cosines[k], -cosines[k < 4 ? 4 - k : k - 4]});
      out[f] = {a.x + b.x, a.y + b.y}, out[f + N / 2] = {a.x - b.x, a.y - b.y};
    }
  }
}

// Transforms of SIZE points are done. Value i of thread j is point j + i * LENGTH / 16.
template <int LENGTH, int SIZE> __device__ void finish(float2 (&v)[16], float2 *signal, int j) {
  constexpr int THREADS = LENGTH / 16, RADIX = LENGTH / SIZE < 16 ? LENGTH / SIZE : 16, GAP = 16 / RADIX;
#pragma unroll
  for (int part = 0; part < GAP; part++) {
    const float angle = (j + part * THREADS) % SIZE * (-2 * (float)M_PI / (SIZE * RADIX));
    float2 powers[RADIX] = {{1, 0}, {__cosf(angle), __sinf(angle)}}, out[RADIX];
#pragma unroll
    for (int r = 1; r < RADIX && SIZE > 1; r++) {
      if (r > 1) powers[r] = turn(powers[r / 2], powers[r - r / 2]);
      v[part + r * GAP] = turn(v[part + r * GAP], powers[r]);
    }
    transform<RADIX, GAP>(out, v + part);
#pragma unroll
    for (int r = 0; r < RADIX; r++) v[part + r * GAP] = out[r];
  }
  if constexpr (SIZE * RADIX < LENGTH) {
    auto at = [signal](unsigned i) -> float2 & { return signal[i + i / 16]; };
    if (SIZE > 1) __syncthreads();
#pragma unroll
    for (int r = 0; r < 16; r++) at(j / SIZE * SIZE * 16 + j % SIZE + r * SIZE) = v[r];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 16; i++) v[i] = at(j + i * THREADS);
    finish<LENGTH, SIZE * 16>(v, signal, j);
  }
}

template <int LENGTH>
__global__ void __launch_bounds__(BLOCK) fft(const float2 *__restrict__ x, float2 *__restrict__ y, int batch) {
  constexpr int THREADS = LENGTH / 16;
  __shared__ float2 signals[BLOCK / THREADS][17 * THREADS];
  const int j = threadIdx.x % THREADS, b = (blockIdx.x * BLOCK + threadIdx.x) / THREADS;
  float2 v[16];
#pragma unroll
  for (int i = 0; i < 16; i++) v[i] = x[min(b, batch - 1) * LENGTH + j + i * THREADS];
  finish<LENGTH, 1>(v, signals[threadIdx.x / THREADS], j);
#pragma unroll
  for (int i = 0; i < 16 && b < batch; i++) y[b * LENGTH + j + i * THREADS] = v[i];
}
