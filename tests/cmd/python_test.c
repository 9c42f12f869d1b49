// A reference.py from the command line to the result, with a stand-in for PyTorch.
#include "tests/cmd/python_problem.h"

#define STAND_IN "PYTHONPATH=tests/doubles/torch/absent"
#define REFERENCE "def run(x):\n  return 2 * x + 1\n"

TEST(the_simulator_judges_and_models_pytorchs_time) {
  const char *folder = python_problem("\xef\xbb\xbf# é\r\ndef run(x):\r\n\treturn 2 * x + 1\r\n");
  Ending ending = RUN_WITH((Setting){.variable = STAND_IN}, "eval", folder, KERNEL("good"),
                           KERNEL("wrong"), "--device", "sim", "--json");
  const char *lines = output_of(ending, 1);
  assert_contains(lines, "\"verdict\":\"ok\"");
  const cJSON *good = parse_json_lines(lines)->child;
  assert_string_equal(json_string(good, "baseline", ""), "torch_compile");
  assert_near(json_number(good, "eager_us", 0), 2000, 100); // 6 GB at about 3 TB/s
  assert_contains(lines, "\"verdict\":\"wrong\"");
}

TEST(a_gpu_has_both_of_pytorchs_times_and_takes_the_faster) {
  Setting setting = {.variable = STAND_IN, .stand_ins = true};
  const cJSON *result = json_of(RUN_WITH(setting, "eval", python_problem(REFERENCE), KERNEL("good"),
                                         "--device", "cuda", "--no-screen", "--json"),
                                0);
  assert_string_equal(json_string(result, "baseline", ""), "torch_compile");
  assert_near(json_number(result, "eager_us", 0), 8, 1e-9);
  assert_near(json_number(result, "speedup", 0), 4 / json_number(result, "time_us", 0), 1e-9);
}

TEST(an_exception_is_a_bad_problem) {
  const char *folder = python_problem("def run(x):\n  return x.nothing\n");
  Ending ending =
      RUN_WITH((Setting){.variable = STAND_IN}, "eval", folder, KERNEL("good"), "--device", "sim");
  assert_contains(log_of(ending, 2), "affine/reference.py:2: AttributeError");
}

TEST(only_a_problem_with_python_needs_it) {
  Ending ending = RUN("eval", python_problem(REFERENCE), KERNEL("good"), "--device", "sim",
                      "--python", "/none");
  assert_contains(log_of(ending, 3), "pip install torch");
  const char *folder = python_problem("raise SystemExit");
  test_write(folder, "reference.cu", test_read(AFFINE "/reference.cu"));
  output_of(RUN("eval", folder, KERNEL("good"), "--device", "sim", "--python", "/none"), 0);
}
