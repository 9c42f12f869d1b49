// A broken problem is an input error, whatever the kernel.
#include "tests/eval/judge/fixture.h"

static void assert_refused(const char *folder, const char *words) {
  Evaluation evaluation;
  assert_fails(judge_in(&evaluation, NULL, folder, JOB_JUDGE, ""), words);
  assert_int_equal(test_error.kind, ERROR_INPUT);
}

static void assert_sound(const char *folder) {
  expect_verdict(folder, "", VERDICT_MALFORMED);
}

static const char *with(const char *formula, const char *fields) {
  return vector_problem("float32", 2000, 2000, formula, fields);
}

TEST(trivial_answers_are_refused_unless_they_are_meant) {
  assert_refused(with("x[i] * 1e-6f", "'tolerance': {'atol': 0.01},"),
                 "writes zeros would pass at n = 2000");
  assert_refused(with("5 + x[i] * 1e-6f", ""), "writes a constant");
  assert_refused(with("x[i]", ""), "add \"allow\": [\"copy\"]");
  assert_sound(with("x[i]", "'allow': ['copy'],"));
  assert_refused(with("i", ""), "ignores the input `x`");
  assert_sound(with("i", "'allow': ['unused'],"));
}

TEST(an_atol_that_swallows_only_a_huge_workload_is_found) {
  assert_refused(
      vector_problem("float32", 1 << 29, 1 << 29, "x[i] / n", "'tolerance': {'atol': 1e-7},"),
      "writes zeros would pass at n = 536870912");
}

TEST(a_reference_must_compile_stay_in_bounds_and_write_numbers) {
  assert_refused(with("oops", ""), "(compile_error)");
  assert_refused(with("x[i + 1]", ""), "reference.cu:5");
  assert_refused(with("0, y[0] = x[i]", ""), "(race)");
  assert_refused(with("logf(x[i])", ""), "leaves a NaN in `y`");
}

TEST(a_baseline_must_be_right) {
  const char *folder = with("2 * x[i]", "");
  test_write(folder, "baseline.cu", vector_kernel("float32", "y[i] = 3 * x[i]"));
  assert_refused(folder, "baseline.cu: wrong at n = 1");
}
