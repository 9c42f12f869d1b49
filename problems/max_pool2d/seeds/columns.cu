// A thread makes ROWS outputs, one below the other, so that each shared row is read once. An index
// that is clamped to the image repeats a pixel of the same window, so there are no branches.
// @tune ROWS = 4, 2, 7
// @tune BLOCK = 128, 256
// @launch max_pool<<<cdiv(planes * cdiv(out_height, ROWS) * out_width, BLOCK), BLOCK>>>(x, y, planes, height, width)
__global__ void max_pool(const float *__restrict__ x, float *__restrict__ y, int planes, int height,
                         int width) {
  const unsigned down = (height + 1) / 2, across = (width + 1) / 2, strips = (down + ROWS - 1) / ROWS;
  const unsigned id = blockIdx.x * BLOCK + threadIdx.x, plane = id / across / strips;
  if (plane >= planes) return;
  const int c = id % across, top = id / across % strips * ROWS;
  x += (size_t)plane * height * width;

  float of_row[2 * ROWS + 1];
#pragma unroll
  for (int i = 0; i <= 2 * ROWS; i++) {
    const float *row = x + min(max(2 * top - 1 + i, 0), height - 1) * width;
    of_row[i] = fmaxf(fmaxf(row[max(2 * c - 1, 0)], row[2 * c]), row[min(2 * c + 1, width - 1)]);
  }
#pragma unroll
  for (int i = 0; i < ROWS && top + i < down; i++)
    y[(plane * down + top + i) * across + c] = fmaxf(fmaxf(of_row[2 * i], of_row[2 * i + 1]), of_row[2 * i + 2]);
}
