// References in PyTorch at shapes where they run in slabs.
#include "tests/eval/judge/scripts.h"

// y[r, c] is `formula`, of x[r, c] and w[c]. With `in_slabs`, a run on all of x is an error.
static const char *rows_problem(const char *formula, bool in_slabs) {
  fixture_job.memory_bytes = in_slabs ? 800e6 : 0;
  return script_problem("{'axes': {'rows': {'max': 4096}, 'cols': {'max': 6000}},"
                        " 'workloads': [{'rows': 4096, 'cols': 6000}],"
                        " 'inputs': {'x': {'dtype': 'float32', 'shape': ['rows', 'cols']},"
                        "            'w': {'dtype': 'float32', 'shape': ['cols']}},"
                        " 'outputs': {'y': {'dtype': 'float32', 'shape': ['rows', 'cols']}}}",
                        text_format(test_arena,
                                    "def run(x, w, *, rows):\n  assert x.numel() < %s\n  return %s",
                                    in_slabs ? "2e7" : "1e9", formula));
}

static const char *rows_kernel(const char *formula) {
  return text_format(
      test_arena,
      "// @launch f<<<dim3(cdiv(cols, 256), rows), 256>>>(x, w, y, rows, cols)\n"
      "__global__ void f(const float *x, const float *w, float *y, int rows, int cols) {\n"
      "  int r = blockIdx.y, c = blockIdx.x * 256 + threadIdx.x;\n"
      "  size_t i = (size_t)r * cols + c;\n"
      "  if (c < cols) y[i] = %s;\n"
      "}\n",
      formula);
}

static void expect_all_compared(const char *folder, const char *kernel) {
  assert_false(expect_verdict(folder, kernel, VERDICT_OK).workloads.items[0].reduced);
}

TEST(slabs_cover_every_element) {
  const char *folder = rows_problem("x * w + x[:, :1]", true);
  expect_all_compared(folder, rows_kernel("x[i] * w[c] + x[i - c]"));
  Evaluation slip = expect_verdict(
      folder, rows_kernel("x[i] * w[c] + x[i - c] + (r == 3001 && c == 5555)"), VERDICT_WRONG);
  assert_contains(slip.message, "y[3001, 5555]");
}

TEST(a_dimension_is_not_cut_if_its_place_or_its_size_counts) {
  expect_all_compared(rows_problem("x * w + (torch.arange(rows) > 3000)[:, None]", true),
                      rows_kernel("x[i] * w[c] + (r > 3000)"));
  expect_all_compared(rows_problem("x * w / rows", true), rows_kernel("x[i] * w[c] / rows"));
}

TEST(a_cut_that_fails_only_at_the_timed_shape_rejects_no_right_kernel) {
  const char *folder = rows_problem("x * w + (x[0, 0] if x.numel() > 2e7 else 0)", false);
  expect_all_compared(folder,
                      rows_kernel("x[i] * w[c] + ((size_t)rows * cols > 20000000 ? x[0] : 0)"));
}

TEST(a_reference_that_cannot_be_cut_runs_whole_within_the_memory) {
  const char *folder = rows_problem("x * w + x[0, 0]", false),
             *kernel = rows_kernel("x[i] * w[c] + x[0]");
  expect_all_compared(folder, kernel);
  fixture_job.memory_bytes = 800e6;
  fixture_job.verify_seconds = 100;
  assert_true(expect_verdict(folder, kernel, VERDICT_OK).workloads.items[0].reduced);
  folder = rows_problem("x * w + x[0, 0] + (x.new_ones(8 * x.numel())[0] - 1)", false);
  fixture_job.memory_bytes = 800e6;
  assert_contains(expect_verdict(folder, kernel, VERDICT_UNVERIFIED).message, "more memory");
}

TEST(inputs_py_gets_large_inputs_too) {
  const char *folder = rows_problem("x * w", false);
  add_script(folder, "inputs", "def run(x, w): x.abs_(), w.abs_()");
  expect_all_compared(folder, rows_kernel("fabsf(x[i] * w[c])"));
}
