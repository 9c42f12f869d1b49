// A problem's files in PyTorch, alone and beside kernels.
#include <math.h>

#include "tests/eval/judge/scripts.h"

#define TWICE "def run(x):\n  return 2 * x"

static const char *floats(const char *statement) {
  return vector_kernel("float32", statement);
}

static const char *float_script(const char *reference) {
  return vector_script("float32", 3000, reference, "");
}

TEST(a_reference_judges_values_and_has_a_modelled_time) {
  const char *folder = float_script("def run(x):\n  print(x)\n  return x.mul_(2)");
  Evaluation good = expect_verdict(folder, floats("y[i] = x[i] + x[i]"), VERDICT_OK);
  assert_near(good.eager_us, 4, 2); // two launches, as an output that is an input is copied
  assert_true(good.time_us > 0 && good.speedup > 0 && !good.workloads.items[0].reduced);
  Evaluation bad =
      expect_verdict(folder, floats("y[i] = x[i] * (i == 2999 ? 3 : 2)"), VERDICT_WRONG);
  assert_contains(bad.message, "y[2999]");
}

TEST(each_kind_of_baseline_is_checked_against_the_other_kind_of_reference) {
  const char *folder = float_script(TWICE), *kernel = floats("y[i] = 2 * x[i]");
  test_write(folder, "baseline.cu", kernel);
  assert_near(expect_verdict(folder, kernel, VERDICT_OK).speedup, 1, 1e-9);
  test_write(folder, "baseline.cu", floats("y[i] = 3 * x[i]"));
  expect_refusal(folder, "the baseline of");

  folder = vector_problem("float32", 300, 300, "2 * x[i]", "");
  add_script(folder, "baseline", TWICE);
  assert_true(expect_verdict(folder, kernel, VERDICT_OK).compiled_us > 0);
  add_script(folder, "baseline", "run = torch.sin");
  expect_refusal(folder, "baseline.py: wrong at");
}

TEST(every_dtype_crosses_bit_for_bit) {
  for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
    const char *name = dtype_info(dtype)->name;
    const char *json = text_format(
        test_arena,
        "{'axes': {'n': 70}, 'workloads': [{}], 'tolerance': {'rtol': 0, 'atol': 0},"
        " 'inputs': {'x': {'dtype': '%s', 'shape': ['n'], 'fill': {'dist': 'uniform', 'low': 0, "
        "'high': %d}}}, 'outputs': {'y': {'dtype': '%s', 'shape': ['n']}}}",
        name, dtype == DTYPE_BOOL ? 2 : 100, name);
    const char *folder = script_problem(json, "def run(x):\n  return torch.cat([x[1:], x[:1]])");
    const char *include = "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n#include <cuda_fp8.h>\n";
    expect_verdict(folder,
                   text_format(test_arena, "%s%s",
                               dtype_info(dtype)->size < 4 && dtype_is_float(dtype) ? include : "",
                               vector_kernel(name, "y[i] = x[(i + 1) % n]")),
                   VERDICT_OK);
  }
}

TEST(strides_scalars_axes_and_updates_in_place_cross) {
  const char *folder =
      script_problem("{'axes': {'n': {'max': 500}, 'two': 2}, 'workloads': [{'n': 500}],"
                     " 'scalars': {'a': 0.3, 'k': 3},"
                     " 'inputs': {'x': {'dtype': 'float32', 'shape': ['n'], 'strides': [3]},"
                     "            'z': {'dtype': 'float32', 'shape': ['n'], 'inout': true}},"
                     " 'outputs': {'y': {'dtype': 'float32', 'shape': ['n'], 'strides': [2]}}}",
                     "def run(x, z, a, k, *, two, n):\n"
                     "  assert type(k) is int and len(x) == n and not torch.is_grad_enabled()\n"
                     "  return z.add_(a * x), k * x + two");
  const char *kernel = "// @launch f<<<cdiv(n, 64), 64>>>(x, z, y, n, a)\n"
                       "__global__ void f(const float *x, float *z, float *y, int n, float a) {\n"
                       "  int i = blockIdx.x * 64 + threadIdx.x;\n"
                       "  if (i < n) z[i] += %s * x[3 * i], y[2 * i] = 3 * x[3 * i] + 2;\n"
                       "}\n";
  expect_verdict(folder, text_format(test_arena, kernel, "a"), VERDICT_OK);
  expect_verdict(folder, text_format(test_arena, kernel, "2 * a"), VERDICT_WRONG);
}

TEST(what_a_reference_does_wrong_has_its_line) {
  static const char *const cases[][2] = {
      {"def run(x):\n  return x @ torch.ones(7, 7)", "reference.py:3: RuntimeError"},
      {"def run(x):\n  assert len(x) < 1000\n  return -x", "\nat n = 10"},
      {"run = torch.mm", "reference.py: TypeError"},
      {"def run(x)\n", "reference.py:2: SyntaxError"},
      {"def forward(x): pass", "reference.py: it must define a function `run`"},
      {"def run(x, w): pass", "reference.py:2: `run` is called as run(x), and may take any of n"},
      {"def run(x): return x.double()", "reference.py:2: `run` returns float64 for `y`"},
      {"def run(x): return x[None]", "returns the shape [1, 1] for `y`, but problem.json says [1]"},
      {"def run(x): return 1.5", "returns float for `y`"},
      {"def run(x): return x + 1, x + 2", "returns 2 values, but should return y"},
      {"def run(x): x + 1", "returns 0 values"},
      {"def run(x): return {'z': x}", "returns the keys ['z']"},
      {"def run(x): return torch.dropout(x, 0.5, True)", "gives another `y` each time"},
      {"def run(x): return x.log()", "leaves a NaN in `y`"},
      {"def run(x): return x", "a copy of an input would pass"},
      {"def run(x): return x * 0", "writes zeros would pass"},
  };
  for (size_t i = 0; i < COUNT(cases); i++) expect_refusal(float_script(cases[i][0]), cases[i][1]);
}

TEST(an_overflow_is_damped_and_an_ill_conditioned_element_gets_its_spread) {
  expect_verdict(float_script("def run(x): return x.exp() / (x.exp() + 1)"),
                 floats("y[i] = 1 / (1 + expf(-x[i]))"), VERDICT_OK);
  const char *folder = float_script("def run(x): return (x.double() * 100.1).sin().float()");
  expect_verdict(folder, floats("y[i] = sinf(x[i] * 100.1f)"), VERDICT_OK);
  expect_verdict(folder, floats("y[i] = sinf(x[i] * 101.f)"), VERDICT_WRONG);
}

// Left alone, PyTorch is 4% off in the first, lacks the second, and gives 256 for the third.
TEST(sums_on_the_cpu_are_as_right_as_on_a_gpu) {
  const char *folder = float_script(
      "def run(x):\n"
      "  if len(x) == 3000:\n"
      "    mean = torch.nn.functional.avg_pool2d(torch.full((1, 2048, 2048), 0.1), 2048)\n"
      "    assert mean.dtype == torch.float32 and abs(mean - 0.1) < 1e-7, mean\n"
      "    many = torch.full((5_000_000,), 0.1)\n"
      "    sums = many.mean() / 0.1, many.sum() / 5e5, many.norm() / 5e4**0.5\n"
      "    assert all(abs(ratio - 1) < 3e-7 for ratio in sums), sums\n"
      "    ones = torch.ones(1, 1, 64, 64, dtype=torch.bfloat16)\n"
      "    assert torch.nn.functional.avg_pool3d(ones[None], (1, 64, 64)) == 1\n"
      "    assert torch.conv_transpose2d(ones, ones).max() == 4096\n"
      "  return 2 * x");
  expect_verdict(folder, floats("y[i] = 2 * x[i]"), VERDICT_OK);
}

TEST(inputs_are_given_a_structure) {
  static const char *const ways[] = {
      "def run(x): x.copy_(x.sort().values)",
      "def run(x, *, seed, n): return {'x': torch.rand(n).cumsum(0)}",
  };
  const char *kernel = floats("y[i] = x[n - 1] + x[i]");
  const char *folder = float_script("def run(x): return x.max() + x");
  expect_verdict(folder, kernel, VERDICT_WRONG);
  for (size_t i = 0; i < COUNT(ways); i++) {
    add_script(folder, "inputs", ways[i]);
    expect_verdict(folder, kernel, VERDICT_OK);
  }
  add_script(folder, "inputs", "def run(x): return x.int()");
  expect_refusal(folder, "inputs.py:2: `run` returns int32 for `x`");
}

TEST(a_check_takes_the_place_of_the_comparison) {
  const char *folder = vector_problem("float32", 300, 300, "2 * x[i]", "");
  add_script(folder, "check",
             "def run(x, y, want):\n"
             "  assert y.isfinite().all(), 'not finite'\n"
             "  return torch.equal(y.sort().values, want.sort().values) or 'other values'");
  expect_verdict(folder, floats("y[n - 1 - i] = 2 * x[i]"), VERDICT_OK);
  assert_contains(expect_verdict(folder, floats("y[i] = x[i]"), VERDICT_WRONG).message,
                  "check.py objects: other values");
  assert_contains(expect_verdict(folder, floats("y[i] = INFINITY"), VERDICT_WRONG).message,
                  "check.py:3: AssertionError: not finite");
  add_script(folder, "check", "def run(x, y, want): return torch.eqal(y, want)");
  expect_refusal(folder, "check.py:2: AttributeError");
  add_script(folder, "check", "def run(x, y, want): return True");
  expect_refusal(folder, "writes zeros would pass");
}

// The keys are sorted, as a formatter leaves them.
static const char *sorted_keys(const char *reference) {
  return script_problem("{'axes': {'n': 40}, 'workloads': [{}], 'scalars': {'a': '2 * b', 'b': 3},"
                        " 'inputs': {'mean': {'dtype': 'float32', 'shape': ['n']},"
                        "            'x': {'dtype': 'float32', 'shape': ['n']}},"
                        " 'outputs': {'high': {'dtype': 'float32', 'shape': ['n']},"
                        "             'low': {'dtype': 'float32', 'shape': ['n']}}}",
                        reference);
}

static const char by_name_kernel[] =
    "// @launch f<<<1, 40>>>(x, mean, low, high)\n"
    "__global__ void f(const float *x, const float *mean, float *low, float *high) {\n"
    "  int i = threadIdx.x;\n"
    "  low[i] = x[i] - 3 * mean[i], high[i] = x[i] + 6 * mean[i];\n"
    "}\n";

TEST(parameters_and_results_bind_by_name_whatever_the_order_of_the_keys) {
  static const char *const references[] = {
      "def run(x, mean, b, a):\n  low, high = x - b * mean, x + a * mean\n  return low, high",
      "def run(*, b, n, x, a, mean):\n  return {'low': x - b * mean, 'high': x + a * mean}",
      "def run(n, x, m, b, six):\n  low = x - b * m\n  return low, x + six * m",
      "def run(x, **k):\n  return x + k['a'] * k['mean'], x - k['b'] * k['mean']",
      ("def run(x, mean, b, a, unused=None, n=0):\n  assert n == 40\n"
       "  from collections import namedtuple\n"
       "  return namedtuple('Pair', 'low high')(x - b * mean, x + a * mean)")};
  for (size_t i = 0; i < COUNT(references); i++)
    expect_verdict(sorted_keys(references[i]), by_name_kernel, VERDICT_OK);
}

TEST(inputs_and_check_bind_by_name_too) {
  const char *folder = sorted_keys("def run(x, mean, b, a):\n"
                                   "  assert x.min() > 0 > mean.max()\n"
                                   "  return x + a * mean, x - b * mean");
  add_script(folder, "inputs", "def run(x, mean, b, a):\n  return x.abs() + 1, -1 - mean.abs()");
  add_script(folder, "check",
             "def run(low, want_low, high, want_high, x, mean, a, b):\n"
             "  return torch.allclose(low, want_low) and (high - want_high).abs().max() < 1e-2");
  expect_verdict(folder, by_name_kernel, VERDICT_OK);
}
