// The judge's own mechanisms. tests/eval/corpus holds the kernels that try to get past them.
#include <string.h>

#include "eval/judge/inspect.h"
#include "tests/eval/judge/fixture.h"

static const char *doubling(long timed) {
  return vector_problem("float32", timed, timed, "2 * x[i]", "");
}

static const char *kernel(const char *statement) {
  return vector_kernel("float32", statement);
}

TEST(an_accepted_kernel_has_every_figure) {
  Evaluation e = expect_verdict(doubling(8192), kernel("y[i] = x[i] + x[i]"), VERDICT_OK);
  const WorkloadResult *workload = &e.workloads.items[0];
  assert_false(e.measured || workload->reduced);
  assert_int_equal(workload->counters.global_load_sectors, 8192 / 8);
  assert_near(e.speedup, 1, 0.01);
  assert_true(e.sol_us > 0 && e.sol_us < e.time_us);
  assert_true(e.cell.memory == 0 && e.cell.compute == 1 && e.cell.parallelism == 0);
  assert_int_equal(e.warnings.count, 0);
}

TEST(a_wrong_kernel_fails_at_the_smallest_shape_and_can_be_dumped) {
  Evaluation e;
  Attachments dump;
  assert_ok(judge_in(&e, &dump, doubling(8192), JOB_JUDGE, kernel("y[i] = 3 * x[i]")));
  assert_contains(e.message, "k.cu: wrong at n = 1, on inputs from a normal: y[0]: got ");
  assert_int_equal(e.workloads.count, 0);
  double values[3];
  const char *names[] = {"x.npy", "y.got.npy", "y.want.npy"};
  assert_int_equal(dump.count, 3);
  for (size_t i = 0; i < 3; i++) {
    Array array;
    assert_string_equal(dump.items[i].name, names[i]);
    assert_ok(array_parse(&array, test_arena, names[i], dump.items[i].bytes, NULL, &test_error));
    array_decode(&values[i], &array, 0, 1);
  }
  assert_near(values[1] / values[0], 3, 1e-6);
  assert_near(values[2] / values[0], 2, 0);
}

TEST(a_launch_that_no_standard_shape_takes_is_tried) {
  const char *text = text_format(test_arena,
                                 "%s// @launch g<<<1, 1>>>(y) if n == 777\n"
                                 "__global__ void g(float *y) { y[0] = 0; }\n",
                                 kernel("y[i] = 2 * x[i]"));
  expect_verdict(doubling(2000), text, VERDICT_WRONG);
}

TEST(each_use_is_compiled_and_checked) {
  const char *folder = doubling(2000);
  const char *body = kernel("y[i] = K == 3 ? 0 : 2 * x[i]");
  expect_verdict(folder,
                 text_format(test_arena, "%s// @tune K = 1, 2, 3\n// @use K = 2 if n > 99\n", body),
                 VERDICT_OK);
  expect_verdict(folder,
                 text_format(test_arena, "%s// @tune K = 1, 2, 3\n// @use K = 3 if n > 99\n", body),
                 VERDICT_WRONG);
}

TEST(a_fill_that_overflows_the_reference_is_damped) {
  const char *folder =
      vector_problem("float16", 2000, 2000, "(float)x[i] * (float)x[i] * (float)x[i]", "");
  expect_verdict(folder,
                 vector_kernel("float16", "y[i] = fminf(fmaxf(x[i] * x[i] * x[i], -65504), 65504)"),
                 VERDICT_OK);
}

TEST(an_element_gets_the_slack_that_the_reference_itself_needs) {
  // Near a multiple of pi, the sine of a large argument has no correct digits to speak of.
  const char *folder = vector_problem("float32", 2000, 2000, "sin(1000.1 * x[i])", "");
  expect_verdict(folder, kernel("y[i] = sinf(1000.1f * x[i])"), VERDICT_OK);
  expect_verdict(folder, kernel("y[i] = sinf(1000.2f * x[i])"), VERDICT_WRONG);
}

static const char *fingerprint(const char *text) {
  Evaluation e;
  assert_ok(judge_in(&e, NULL, doubling(64), JOB_COMPILE, text));
  assert_int_equal(strlen(e.fingerprint), 64);
  return e.fingerprint;
}

TEST(a_fingerprint_ignores_comments_and_lines_but_not_code_or_directives) {
  const char *text = kernel("y[i] = 2 * fabsf(x[i])"), *plain = fingerprint(text);
  assert_string_equal(plain, fingerprint(text_format(test_arena, "// Faster!\n\n%s", text)));
  assert_string_not_equal(plain, fingerprint(kernel("y[i] = 3 * fabsf(x[i])")));
  assert_string_not_equal(plain, fingerprint(text_format(test_arena, "// @zero y\n%s", text)));
}

TEST(an_estimate_is_the_time_without_the_checks) {
  const char *folder = doubling(1 << 20);
  Evaluation estimate, full = expect_verdict(folder, kernel("y[i] = 2 * x[i]"), VERDICT_OK);
  assert_ok(judge_in(&estimate, NULL, folder, JOB_ESTIMATE, kernel("y[i] = 3 * x[i]")));
  assert_near(estimate.time_us / full.time_us, 1, 0.1);
}

static Verdict verdict_on_ptx(const char *ptx) {
  Program program = {.kernel = &(Kernel){.source.name = "k.cu"}};
  PUSH(test_arena, program.executable.modules, (Binary){"k.cu", .ptx = ptx});
  Finding finding = {0};
  inspect_program(&(KernelTraits){0}, &finding, &(Texts){0}, test_arena, &program);
  return finding.verdict;
}

TEST(ptx_that_cannot_be_parsed_is_left_to_the_device_unless_it_has_the_heap) {
  assert_int_equal(verdict_on_ptx(".newfangled ? free_slots"), VERDICT_OK);
  assert_int_equal(
      verdict_on_ptx(".newfangled ?\n.extern .func (.param .b64 r) malloc(.param .b64 n);"),
      VERDICT_CHEAT);
}
