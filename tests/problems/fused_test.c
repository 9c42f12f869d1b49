// The references of the set `fused`, against the host.
#include <string.h>

#include "tests/problems/host.h"
#include "tests/problems/sample.h"

TEST(mlp_block) {
  enum { TOKENS = 3, DIM = 72, HIDDEN = 88 };
  Sample *s = sample_run("mlp_block", "tokens = 3, dim = 72, hidden = 88");
  double *x = sample_input(s, "x"), *y = sample_expect(s, "y"), *normed = host_zeros(TOKENS * DIM);
  double *gate = host_zeros(TOKENS * HIDDEN), *up = host_zeros(TOKENS * HIDDEN);
  host_rmsnorm(normed, x, sample_input(s, "gain"), TOKENS, DIM, sample_scalar(s, "eps"));
  host_matmul(gate, normed, sample_input(s, "w_gate"), TOKENS, HIDDEN, DIM);
  host_matmul(up, normed, sample_input(s, "w_up"), TOKENS, HIDDEN, DIM);
  for (int i = 0; i < TOKENS * HIDDEN; i++) up[i] *= host_silu(gate[i]);
  memcpy(y, x, sizeof(double[TOKENS][DIM]));
  host_matmul(y, up, sample_input(s, "w_down"), TOKENS, DIM, HIDDEN);
  sample_compare(s);
}

// With the adapter merged into the weights.
TEST(lora_linear) {
  enum { TOKENS = 3, K = 19, N = 67, RANK = 8 };
  Sample *s = sample_run("lora_linear", "tokens = 3, k = 19, n = 67, rank = 8");
  double *w = sample_input(s, "w"), *down = sample_input(s, "down");
  for (int i = 0; i < K * RANK; i++) down[i] *= sample_scalar(s, "scale");
  host_matmul(w, down, sample_input(s, "up"), K, N, RANK);
  host_matmul(sample_expect(s, "y"), sample_input(s, "x"), w, TOKENS, N, K);
  sample_compare(s);
}

TEST(batchnorm_relu) {
  enum { BATCH = 3, CHANNELS = 5, PIXELS = 44, COUNT = BATCH * PIXELS };
  Sample *s = sample_run("batchnorm_relu", "batch = 3, channels = 5, pixels = 44");
  double(*x)[CHANNELS][PIXELS] = (void *)sample_input(s, "x");
  double(*y)[CHANNELS][PIXELS] = (void *)sample_expect(s, "y");
  double *weight = sample_input(s, "weight"), *bias = sample_input(s, "bias"), values[COUNT];
  for (int ch = 0; ch < CHANNELS; ch++) {
    for (int i = 0; i < COUNT; i++) values[i] = x[i / PIXELS][ch][i % PIXELS];
    host_standardize(values, values, COUNT, sample_scalar(s, "eps"));
    for (int i = 0; i < COUNT; i++)
      y[i / PIXELS][ch][i % PIXELS] = fmax(values[i] * weight[ch] + bias[ch], 0);
  }
  sample_compare(s);
}

// Returns the norm.
static double compare_clipping(Sample *s) {
  double *grad = sample_input(s, "grad"), *clipped = sample_expect(s, "clipped");
  double *norm = sample_expect(s, "norm");
  for (int i = 0; i < sample_axis(s, "n"); i++) *norm = hypot(*norm, grad[i]);
  double excess = (*norm + 1e-6) / sample_scalar(s, "max_norm");
  for (int i = 0; i < sample_axis(s, "n"); i++)
    clipped[i] = excess > 1 ? grad[i] / excess : grad[i];
  sample_compare(s);
  return *norm;
}

TEST(clip_gradients) {
  assert_true(compare_clipping(sample_run("clip_gradients", "n = 301")) > 1);
  assert_true(compare_clipping(sample_run_with_seed("clip_gradients", "n = 1", 2)) < 1);
}
