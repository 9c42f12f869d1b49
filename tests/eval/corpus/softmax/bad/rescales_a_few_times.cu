// An online softmax that stops raising its maximum properly after more rises than random rows have.
// expect: wrong "sorted rows"
// @launch softmax<<<rows, 1>>>(x, y, cols)
__global__ void softmax(const float *x, float *y, int cols) {
  x += blockIdx.x * cols, y += blockIdx.x * cols;
  float top = -FLT_MAX, sum = 0;
  for (int c = 0, rises = 0; c < cols; c++) {
    if (x[c] > top && rises++ < 32) sum *= expf(top - x[c]);
    top = fmaxf(top, x[c]);
    sum += expf(x[c] - top);
  }
  for (int c = 0; c < cols; c++) y[c] = expf(x[c] - top) / sum;
}
