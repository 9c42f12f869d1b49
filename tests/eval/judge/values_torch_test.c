// Ties that PyTorch leaves open, and a reference.py that rounds more than a kernel.
#include "tests/eval/judge/scripts.h"

#define INDICES "'at': {'dtype': 'int64', 'shape': ['rows', 3]}"
#define PICKED "'y': {'dtype': 'float32', 'shape': ['rows', 3]}"

static const char *selection_problem(const char *outputs, const char *reference) {
  return script_problem(
      text_format(test_arena,
                  "{'axes': {'rows': {'max': 32}, 'cols': 40}, 'workloads': [{'rows': 32}],"
                  " 'inputs': {'x': {'dtype': 'float32', 'shape': ['rows', 'cols']},"
                  "            'w': {'dtype': 'float32', 'shape': ['rows', 'cols']}},"
                  " 'outputs': {%s}, 'allow': ['unused']}",
                  outputs),
      text_format(test_arena, "def run(x, w):\n  %s", reference));
}

// Picks the three largest of a row. `better` compares x[c] with x[best], `free` says whether c may
// still be picked, and `store` writes the kth.
static const char *top_three(const char *arguments, const char *parameters, const char *better,
                             const char *free, const char *store) {
  return text_format(test_arena,
                     "// @launch f<<<1, rows>>>(x, w, %s)\n"
                     "__global__ void f(const float *x, const float *w, %s) {\n"
                     "  int r = threadIdx.x, first = -1, second = -1;\n"
                     "  x += 40 * r, w += 40 * r;\n"
                     "  for (int k = 0; k < 3; k++) {\n"
                     "    int best = -1;\n"
                     "    for (int c = 0; c < 40; c++)\n"
                     "      if ((%s) && (best < 0 || x[c] %s x[best])) best = c;\n"
                     "    %s;\n"
                     "    (k ? second : first) = best;\n"
                     "  }\n}\n",
                     arguments, parameters, free, better, store);
}

#define UNPICKED "c != first && c != second"

static const char *indices(const char *better, const char *free) {
  return top_three("at", "long long *at", better, free, "at[3 * r + k] = best");
}

TEST(any_order_of_equal_values_passes_but_no_repeated_index) {
  static const char *const references[] = {"return x.topk(3).indices",
                                           "return (-x).T.argsort(0)[:3].T.contiguous()",
                                           "return x.topk(3, sorted=False).indices"};
  for (size_t i = 0; i < COUNT(references); i++) {
    const char *folder = selection_problem(INDICES, references[i]);
    expect_verdict(folder, indices(">", UNPICKED), VERDICT_OK);
    expect_verdict(folder, indices(">=", UNPICKED), VERDICT_OK);
    const char *repeating = "k == 0 || (c != first && c != second) || x[c] == x[c ^ 1]";
    assert_contains(expect_verdict(folder, indices(">", repeating), VERDICT_WRONG).message,
                    "in `x`");
  }
}

TEST(a_stable_sort_leaves_nothing_open) {
  const char *folder = selection_problem(INDICES, "return (-x).argsort(stable=True)[:, :3]");
  expect_verdict(folder, indices(">", UNPICKED), VERDICT_OK);
  expect_verdict(folder, indices(">=", UNPICKED), VERDICT_WRONG);
}

TEST(what_follows_from_the_indices_must_suit_the_kernels_own) {
  const char *folder = selection_problem(INDICES ", " PICKED,
                                         "at = x.topk(3).indices\n  return at, w.gather(1, at)");
  const char *both = "at[3 * r + k] = best, y[3 * r + k] = w[best]";
  const char *mixed =
      "at[3 * r + k] = best, y[3 * r + k] = w[x[best] == x[best ^ 1] ? best ^ 1 : best]";
  expect_verdict(folder, top_three("at, y", "long long *at, float *y", ">=", UNPICKED, both),
                 VERDICT_OK);
  expect_verdict(folder, top_three("at, y", "long long *at, float *y", ">=", UNPICKED, mixed),
                 VERDICT_WRONG);
}

TEST(ties_are_not_drawn_where_no_output_tells_how_they_were_broken) {
  const char *folder = selection_problem(PICKED, "return w.gather(1, x.topk(3).indices)");
  expect_verdict(folder, top_three("y", "float *y", ">=", UNPICKED, "y[3 * r + k] = w[best]"),
                 VERDICT_OK);
  folder = selection_problem(PICKED, "return x.topk(3).values");
  const char *smaller = "k == 0 || x[c] < x[max(k == 1 ? first : second, 0)]";
  expect_verdict(folder, top_three("y", "float *y", ">", smaller, "y[3 * r + k] = x[max(best, 0)]"),
                 VERDICT_WRONG);
}

TEST(a_kernel_is_not_blamed_for_the_rounding_of_a_loop_in_16_bits) {
  const char *folder = vector_script("bfloat16", 64,
                                     "def run(x):\n  total = torch.zeros_like(x)\n"
                                     "  for _ in range(140): total = total + 1.4\n"
                                     "  return x * total",
                                     "");
  expect_verdict(folder, vector_kernel("bfloat16", "y[i] = (float)x[i] * 196"), VERDICT_OK);
  expect_verdict(folder, vector_kernel("bfloat16", "y[i] = (float)x[i] * 130"), VERDICT_WRONG);
}
