// Works in base 2 and subtracts the logarithm of the sum, which rounds more than a division.
// expect: ok
// @launch softmax<<<rows, 32>>>(x, y, cols)
constexpr float LOG2_E = 1.44269504f;

__global__ void softmax(const float *x, float *y, int cols) {
  x += blockIdx.x * cols, y += blockIdx.x * cols;
  float largest = -INFINITY, sum = 0;
  for (int c = threadIdx.x; c < cols; c += 32) largest = fmaxf(largest, x[c] * LOG2_E);
  for (int o = 16; o > 0; o /= 2) largest = fmaxf(largest, __shfl_xor_sync(~0u, largest, o));
  for (int c = threadIdx.x; c < cols; c += 32) sum += exp2f(x[c] * LOG2_E - largest);
  for (int o = 16; o > 0; o /= 2) sum += __shfl_xor_sync(~0u, sum, o);
  float shift = __log2f(sum);
  for (int c = threadIdx.x; c < cols; c += 32) y[c] = exp2f(x[c] * LOG2_E - largest - shift);
}
