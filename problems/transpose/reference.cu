// One thread an element. Reads are coalesced and writes are not.
// @launch transpose<<<dim3(cdiv(cols, 32), cdiv(rows, 8)), dim3(32, 8)>>>(x, y, rows, cols)
__global__ void transpose(const float *x, float *y, int rows, int cols) {
  int c = blockIdx.x * blockDim.x + threadIdx.x;
  int r = blockIdx.y * blockDim.y + threadIdx.y;
  if (r < rows && c < cols) y[(size_t)c * rows + r] = x[(size_t)r * cols + c];
}
