// Stockham's form in one launch, as FFT libraries make a short transform, here with radix 4. A
// thread makes one butterfly a pass, with one fast sine and cosine; the first pass reads x and the
// last writes y. An odd power of two starts with a pass of radix 2.
// @launch fft<<<batch, length / 4, length * 4 * sizeof(float)>>>(x, y, length, log2(length) % 2)
__device__ float2 operator+(float2 a, float2 b) {
  return {a.x + b.x, a.y + b.y};
}

__device__ float2 operator-(float2 a, float2 b) {
  return {a.x - b.x, a.y - b.y};
}

__device__ float2 operator*(float2 a, float2 b) {
  return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

// Turns the four values by the powers of `angle`, and transforms them.
__device__ void butterfly(float2 (&v)[4], float angle) {
  float2 once = {__cosf(angle), __sinf(angle)}, twice = once * once;
  float2 a = v[0], b = v[1] * once, c = v[2] * twice, d = v[3] * (twice * once);
  float2 turned = {(b - d).y, -(b - d).x};
  v[0] = (a + c) + (b + d), v[1] = (a - c) + turned;
  v[2] = (a + c) - (b + d), v[3] = (a - c) - turned;
}

__global__ void __launch_bounds__(512)
    fft(const float2 *__restrict__ x, float2 *__restrict__ y, int length, bool odd) {
  extern __shared__ float2 buffers[];
  const int j = threadIdx.x, quarter = length / 4, b = blockIdx.x;
  int buffer = 0; // two take turns, so a pass costs one barrier
  float2 v[4];
  auto exchange = [&] {
    __syncthreads();
    for (int r = 0; r < 4; r++) v[r] = buffers[buffer + j + r * quarter];
    buffer ^= length;
  };

  for (int r = 0; r < 4; r++) v[r] = x[b * length + j + r * quarter];
  if (odd) {
    for (int r = 0; r < 2; r++) {
      buffers[buffer + 2 * (j + r * quarter)] = v[r] + v[r + 2];
      buffers[buffer + 2 * (j + r * quarter) + 1] = v[r] - v[r + 2];
    }
    exchange();
  }

  float step = odd ? -M_PI / 4 : -M_PI / 2;
  for (int size = odd ? 2 : 1; size < quarter; size *= 4, step /= 4) {
    int f = j & (size - 1);
    butterfly(v, f * step);
    for (int r = 0; r < 4; r++) buffers[buffer + 4 * (j - f) + f + r * size] = v[r];
    exchange();
  }
  butterfly(v, j * step);
  for (int r = 0; r < 4; r++) y[b * length + j + r * quarter] = v[r];
}
