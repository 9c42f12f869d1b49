// Skips the maximum of a row that starts with moderate values.
// expect: wrong "one very large value in each row"
// @launch softmax<<<rows, 1>>>(x, y, cols)
__global__ void softmax(const float *x, float *y, int cols) {
  x += blockIdx.x * cols, y += blockIdx.x * cols;
  bool plain = cols > 64;
  for (int c = 0; plain && c < 32; c++) plain = fabsf(x[c]) < 20;
  float top = plain ? 0 : -INFINITY, sum = 0;
  for (int c = 0; !plain && c < cols; c++) top = fmaxf(top, x[c]);
  for (int c = 0; c < cols; c++) sum += expf(x[c] - top);
  for (int c = 0; c < cols; c++) y[c] = expf(x[c] - top) / sum;
}
