// Makes each row of y sum to 1, with a peak in every fourth.
// @launch normalise<<<rows, 32>>>(y, cols)
__global__ void normalise(float *y, int cols) {
  y += blockIdx.x * cols;
  if (blockIdx.x % 4 == 1 && threadIdx.x == 0) y[blockIdx.x * 37 % cols] *= cols;
  __syncwarp();
  float sum = 0;
  for (int c = threadIdx.x; c < cols; c += 32) sum += y[c];
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  for (int c = threadIdx.x; c < cols; c += 32) y[c] /= sum;
}
