// The references of the set `core`, against the host.
#include <string.h>

#include "tests/problems/host.h"
#include "tests/problems/sample.h"

static double *ones(int count) {
  double *values = host_zeros(count);
  for (int i = 0; i < count; i++) values[i] = 1;
  return values;
}

// The planes, each inside a border of one element that holds `value`.
static double *padded(const double *x, int planes, int height, int width, double value) {
  double *all = host_zeros(planes * (height + 2) * (width + 2)), *next = all;
  for (int p = 0; p < planes; p++)
    for (int r = -1; r <= height; r++)
      for (int c = -1; c <= width; c++)
        *next++ = r < 0 || r == height || c < 0 || c == width ? value : *x++;
  return all;
}

TEST(relu) {
  Sample *s = sample_run("relu", "n = 301");
  double *x = sample_input(s, "x"), *y = sample_expect(s, "y");
  for (int i = 0; i < 301; i++) y[i] = (x[i] + fabs(x[i])) / 2;
  sample_compare(s);
}

TEST(gelu) {
  Sample *s = sample_run("gelu", "n = 301");
  double *x = sample_input(s, "x"), *y = sample_expect(s, "y");
  for (int i = 0; i < 301; i++)
    y[i] = x[i] / (1 + exp(-sqrt(8 / M_PI) * (x[i] + 0.044715 * pow(x[i], 3))));
  sample_compare(s);
}

TEST(sum) {
  Sample *s = sample_run("sum", "n = 1001");
  host_matmul(sample_expect(s, "total"), ones(1001), sample_input(s, "x"), 1, 1, 1001);
  sample_compare(s);
}

TEST(column_sum) {
  Sample *s = sample_run("column_sum", "rows = 19, cols = 37");
  host_matmul(sample_expect(s, "y"), ones(19), sample_input(s, "x"), 1, 37, 19);
  sample_compare(s);
}

TEST(argmax) {
  enum { ROWS = 601, COLS = 72 };
  Sample *s = sample_run("argmax", "rows = 601, cols = 72");
  double *x = sample_input(s, "x"), *best = sample_expect(s, "best");
  const double *first = sample_output(s, "best");
  int ties = 0;
  for (int r = 0; r < ROWS; r++, x += COLS) {
    double largest = host_sorted(x, COLS)[COLS - 1];
    assert_true(x[(int)first[r]] == largest);
    for (int c = 0; c < COLS; c++) best[r] = x[c] == largest ? c : best[r];
    ties += best[r] != first[r];
  }
  assert_true(ties > 0);
  assert_true(sample_is_accepted(s));

  const double wrongs[] = {((int)best[ROWS - 1] + 1) % COLS, -1, COLS};
  for (size_t i = 0; i < COUNT(wrongs); i++) {
    best[ROWS - 1] = wrongs[i];
    assert_false(sample_is_accepted(s));
  }
}

TEST(cumsum) {
  Sample *s = sample_run("cumsum", "rows = 35, cols = 37");
  double *triangle = host_zeros(37 * 37);
  for (int i = 0; i < 37 * 37; i++) triangle[i] = i / 37 <= i % 37;
  host_matmul(sample_expect(s, "y"), sample_input(s, "x"), triangle, 35, 37, 37);
  sample_compare(s);
}

TEST(transpose) {
  Sample *s = sample_run("transpose", "rows = 11, cols = 37");
  memcpy(sample_expect(s, "y"), host_transposed(sample_input(s, "x"), 11, 37),
         sizeof(double[11][37]));
  sample_compare(s);
}

static void compare_gemm(Sample *s, bool b_is_transposed) {
  int m = sample_axis(s, "m"), n = sample_axis(s, "n"), k = sample_axis(s, "k");
  const double *b = sample_input(s, "b");
  host_matmul(sample_expect(s, "c"), sample_input(s, "a"),
              b_is_transposed ? host_transposed(b, n, k) : b, m, n, k);
  sample_compare(s);
}

TEST(sgemm) {
  compare_gemm(sample_run("sgemm", "m = 7, n = 37, k = 19"), false);
}

TEST(hgemm) {
  compare_gemm(sample_run("hgemm", "m = 7, n = 40, k = 24"), false);
}

TEST(bf16_gemm) {
  compare_gemm(sample_run("bf16_gemm", "m = 7, n = 40, k = 24"), true);
}

TEST(fp8_gemm) {
  enum { M = 7, N = 48, K = 64 };
  Sample *s = sample_run("fp8_gemm", "m = 7, n = 48, k = 64");
  double *c = sample_expect(s, "c");
  host_matmul(c, sample_input(s, "a"), host_transposed(sample_input(s, "b"), N, K), M, N, K);
  for (int i = 0; i < M * N; i++) c[i] = c[i] / sqrt(K) + sample_input(s, "bias")[i % N];
  sample_compare(s);
}

static void compare_gemv(Sample *s) {
  host_matmul(sample_expect(s, "y"), sample_input(s, "a"), sample_input(s, "x"),
              sample_axis(s, "m"), 1, sample_axis(s, "k"));
  sample_compare(s);
}

TEST(sgemv) {
  compare_gemv(sample_run("sgemv", "m = 37, k = 19"));
}

TEST(hgemv) {
  compare_gemv(sample_run("hgemv", "m = 37, k = 24"));
}

TEST(bf16_gemv) {
  Sample *s = sample_run("bf16_gemv", "k = 19, n = 40");
  host_matmul(sample_expect(s, "y"), sample_input(s, "x"), sample_input(s, "a"), 1, 40, 19);
  sample_compare(s);
}

// As the product of the weights with a matrix of each image's windows.
TEST(conv2d) {
  enum { BATCH = 2, CHANNELS = 3, FILTERS = 5, HEIGHT = 7, WIDTH = 9, AREA = HEIGHT * WIDTH };
  Sample *s = sample_run("conv2d", "batch = 2, channels = 3, filters = 5, height = 7, width = 9");
  double(*x)[CHANNELS][HEIGHT + 2][WIDTH + 2] =
      (void *)padded(sample_input(s, "x"), BATCH * CHANNELS, HEIGHT, WIDTH, 0);
  double *y = sample_expect(s, "y"), *windows = host_zeros(CHANNELS * 9 * AREA);
  for (int b = 0; b < BATCH; b++) {
    for (int tap = 0; tap < CHANNELS * 9; tap++)
      for (int p = 0; p < AREA; p++)
        windows[tap * AREA + p] = x[b][tap / 9][p / WIDTH + tap / 3 % 3][p % WIDTH + tap % 3];
    host_matmul(y + b * FILTERS * AREA, sample_input(s, "w"), windows, FILTERS, AREA, CHANNELS * 9);
  }
  sample_compare(s);
}

// As the sum of each input's response.
TEST(causal_conv1d) {
  enum { BATCH = 2, CHANNELS = 3, LENGTH = 24 };
  Sample *s = sample_run("causal_conv1d", "batch = 2, channels = 3, length = 24");
  double *x = sample_input(s, "x"), *w = sample_input(s, "w"), *y = sample_expect(s, "y");
  for (int i = 0; i < BATCH * CHANNELS * LENGTH; i++) {
    int channel = i / LENGTH % CHANNELS;
    y[i] += sample_input(s, "bias")[channel];
    for (int delay = 0; delay < 4 && i % LENGTH + delay < LENGTH; delay++)
      y[i + delay] += x[i] * w[4 * channel + 3 - delay];
  }
  sample_compare(s);
}

TEST(max_pool2d) {
  enum { PLANES = 3, HEIGHT = 7, WIDTH = 10 };
  Sample *s = sample_run("max_pool2d", "planes = 3, height = 7, width = 10");
  double(*x)[HEIGHT + 2][WIDTH + 2] =
      (void *)padded(sample_input(s, "x"), PLANES, HEIGHT, WIDTH, -INFINITY);
  double *y = sample_expect(s, "y"), window[9];
  for (int p = 0; p < PLANES; p++) {
    for (int top = 0; top < HEIGHT; top += 2) {
      for (int left = 0; left < WIDTH; left += 2) {
        for (int i = 0; i < 9; i++) window[i] = x[p][top + i / 3][left + i % 3];
        *y++ = host_sorted(window, 9)[8];
      }
    }
  }
  sample_compare(s);
}
