// `ok` means right at the shape that was timed, and the time is that of every block.
#include <math.h>

#include "tests/eval/judge/fixture.h"

enum { TIMED = 1500000 };

static const char *doubling(long timed) {
  return vector_problem("float32", timed, timed, "2 * x[i]", "");
}

static const char *kernel(const char *statement) {
  return vector_kernel("float32", statement);
}

static void expect_wrong(const char *folder, const char *text, const char *words) {
  assert_contains(expect_verdict(folder, text, VERDICT_WRONG).message, words);
}

TEST(one_wrong_element_at_the_timed_shape_is_found) {
  const char *folder = doubling(TIMED);
  assert_false(
      expect_verdict(folder, kernel("y[i] = x[i] + x[i]"), VERDICT_OK).workloads.items[0].reduced);
  expect_wrong(folder, kernel("y[i] = i == 1234567 ? 0 : 2 * x[i]"), "y[1234567]: got 0");
}

// `part` is what a thread adds up, over a stride of the grid.
static const char *count_kernel(const char *blocks, const char *type, const char *part) {
  return text_format(
      test_arena,
      "// @zero y\n// @launch f<<<%s, 256>>>(x, y, n)\n"
      "__global__ void f(const float *x, int *y, int n) {\n"
      "  %s mine = 0;\n"
      "  for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) mine += %s;\n"
      "  int sum = __reduce_add_sync(~0u, (int)mine);\n"
      "  if (threadIdx.x %% 32 == 0) atomicAdd(y, sum);\n"
      "}\n",
      blocks, type, part);
}

TEST(a_reduction_is_compared_at_the_timed_shape) {
  const char *folder =
      problem_folder("{'axes': {'n': {'max': 3000000}}, 'workloads': [{'n': 3000000}],"
                     " 'inputs': {'x': {'dtype': 'float32', 'shape': ['n']}},"
                     " 'outputs': {'y': {'dtype': 'int32', 'shape': []}}}",
                     count_kernel("cdiv(n, 4096)", "int", "x[i] > 0"));
  expect_verdict(folder, count_kernel("20", "int", "x[i] > 0"), VERDICT_OK);
  // Its blocks read the total, so they also run in a shuffled order, each of them once.
  const char *peeks = "x[i] > 0 && (i % 1024 || atomicAdd(y, 0) >= 0)";
  expect_verdict(folder, count_kernel("cdiv(n, 1024)", "int", peeks), VERDICT_OK);
  expect_wrong(folder, count_kernel("20", "unsigned char", "x[i] > 0"), "wrong at n = 3000000");
  expect_wrong(folder, count_kernel("20", "int", "n < 3000000 ? x[i] > 0 : i < 42"), "got 42");
}

// The reference is too slow for the fixture's --verify-time, so it gives a sample of its elements.
static const char *slow_doubling(void) {
  const char *json = "{'axes': {'n': {'max': 1000000}}, 'workloads': [{'n': 1000000}],"
                     " 'inputs': {'x': {'dtype': 'float32', 'shape': ['n']}},"
                     " 'outputs': {'y': {'dtype': 'float32', 'shape': ['n']}}}";
  return problem_folder(
      json, kernel("volatile float sum = 0; for (int k = 0; k < (n > 999999 ? 256 : 1); k++) "
                   "sum = sum + x[i]; y[i] = 2 * x[i] + 0 * sum"));
}

TEST(a_slow_reference_gives_a_secret_sample_and_whatever_stands_out) {
  const char *folder = slow_doubling();
  fixture_job.verify_seconds = 50;
  Evaluation honest = expect_verdict(folder, kernel("y[i] = x[i] + x[i]"), VERDICT_OK);
  assert_true(honest.workloads.items[0].reduced);
  expect_wrong(folder, kernel("y[i] = n > 999999 && i / 128 % 30 == 7 ? x[i] : 2 * x[i]"),
               "that were compared");
  expect_wrong(folder, kernel("if (i != 777777) y[i] = 2 * x[i]"), "y[777777]");
  expect_wrong(folder, kernel("y[i] = i == 777777 ? 0 : 2 * x[i]"), "y[777777]");
  expect_wrong(folder, kernel("y[i] = n > 999999 && fabsf(x[i]) > 20 ? 0 : 2 * x[i]"), "scaled by");
  fixture_job.verify_seconds = 0;
}

TEST(the_baseline_shows_where_to_look_beside_the_sample) {
  const char *folder = slow_doubling();
  test_write(folder, "baseline.cu", kernel("y[i] = i == 555555 ? x[i] + 0.125f : 2 * x[i]"));
  fixture_job.verify_seconds = 50;
  expect_wrong(folder, kernel("y[i] = i == 777777 ? x[i] + 0.125f : 2 * x[i]"), "y[777777]");
  // The reference decides, so the baseline's own slip counts against no kernel.
  assert_true(
      expect_verdict(folder, kernel("y[i] = x[i] + x[i]"), VERDICT_OK).workloads.items[0].reduced);
  fixture_job.verify_seconds = 0;
}

TEST(work_that_hides_in_a_few_blocks_is_timed) {
  const char *folder = doubling(TIMED);
  const char *text =
      "// @launch f<<<%d, 256>>>(x, y, n)\n"
      "__global__ void f(const float *x, float *y, int n) {\n"
      "  if (blockIdx.x == %d) for (int i = threadIdx.x; i < n; i += 256) y[i] = 2 * x[i];\n"
      "}\n";
  double alone = expect_verdict(folder, text_format(test_arena, text, 1, 0), VERDICT_OK).time_us;
  assert_true(
      expect_verdict(folder, text_format(test_arena, text, 3000, 1234), VERDICT_OK).time_us >
      0.9 * alone);
}

// Each block goes round over tiles of 1,024, and `between` runs between two of them.
static const char *persistent_kernel(const char *between) {
  return text_format(
      test_arena,
      "// @launch f<<<min(sm_count, cdiv(n, 1024)), 1024>>>(x, y, n)\n"
      "__global__ void f(const float *x, float *y, int n) {\n"
      "  __shared__ float tile[1024];\n"
      "  float sum = 0;\n"
      "  for (int first = blockIdx.x * 1024; first < n; first += gridDim.x * 1024) {\n"
      "    int i = first + threadIdx.x, mirror = first + 1023 - threadIdx.x;\n"
      "    tile[1023 - threadIdx.x] = mirror < n ? x[mirror] : 0;\n"
      "    __syncthreads();\n"
      "    sum += 2 * tile[threadIdx.x];\n"
      "    if (i < n) y[i] = sum;\n"
      "    %s\n"
      "  }\n"
      "}\n",
      between);
}

// With an SM for each tile, as at this workload, the loop would never go round.
TEST(a_persistent_loop_goes_round_on_a_few_sms) {
  const char *folder = doubling(100000);
  expect_verdict(folder, persistent_kernel("sum = 0; __syncthreads();"), VERDICT_OK);
  expect_wrong(folder, persistent_kernel("__syncthreads();"), "That run had an sm_count of");
  expect_verdict(folder, persistent_kernel("sum = 0;"), VERDICT_RACE);
}

TEST(a_race_at_the_timed_shape_alone_is_found) {
  const char *text = "// @launch f<<<cdiv(n, 64), 64>>>(x, y, n)\n"
                     "__global__ void f(const float *x, float *y, int n) {\n"
                     "  __shared__ volatile float two;\n"
                     "  int i = blockIdx.x * 64 + threadIdx.x;\n"
                     "  if (threadIdx.x == 0) two = 2;\n"
                     "  if (n != 1500000) __syncthreads();\n"
                     "  if (i < n) y[i] = two * x[i];\n"
                     "}\n";
  expect_verdict(doubling(TIMED), text, VERDICT_RACE);
}

// The simulator runs the earlier block first, so its values alone would be right.
TEST(blocks_that_count_on_their_order_at_the_timed_shape_alone_are_a_race) {
  const char *text = "// @scratch two float32[1]\n// @zero two\n"
                     "// @launch f<<<cdiv(n, 256), 256>>>(x, y, n, two)\n"
                     "__global__ void f(const float *x, float *y, int n, float *two) {\n"
                     "  int i = blockIdx.x * 256 + threadIdx.x;\n"
                     "  if (i == 777777) *two = 2;\n"
                     "  if (i < n) y[i] = (i == 888888 ? *two : 2) * x[i];\n"
                     "}\n";
  expect_verdict(doubling(TIMED), text, VERDICT_RACE);
}

TEST(blocks_that_wait_for_later_ones_are_no_timeout) {
  const char *text =
      "// @scratch flags int32[sm_count]\n// @zero flags\n"
      "// @launch f<<<sm_count, 256>>>(x, y, n, flags)\n"
      "__global__ void f(const float *x, float *y, int n, int *flags) {\n"
      "  for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) y[i] = 2 * "
      "x[i];\n"
      "  if (threadIdx.x) return;\n"
      "  if (blockIdx.x + 1 < gridDim.x) while (!atomicAdd(flags + blockIdx.x + 1, 0)) {}\n"
      "  atomicExch(flags + blockIdx.x, 1);\n"
      "}\n";
  expect_verdict(doubling(TIMED), text, VERDICT_OK);
}

TEST(a_launch_for_the_timed_shape_alone_is_judged_there) {
  const char *text = "// @launch f<2><<<cdiv(n, 256), 256>>>(x, y, n) if n * n < 2250000000000\n"
                     "// @launch f<%d><<<cdiv(n, 256), 256>>>(x, y, n) if n * n >= 2250000000000\n"
                     "template <int K> __global__ void f(const float *x, float *y, int n) {\n"
                     "  int i = blockIdx.x * 256 + threadIdx.x;\n"
                     "  if (i < n) y[i] = K * x[i];\n"
                     "}\n";
  const char *folder = doubling(TIMED);
  expect_verdict(folder, text_format(test_arena, text, 2), VERDICT_OK);
  expect_wrong(folder, text_format(test_arena, text, 3), "wrong at n = 1500000");
}

static const char *of_one_shape(long n) {
  return problem_folder(text_format(test_arena,
                                    "{'axes': {'n': %ld}, 'workloads': [{}],"
                                    " 'inputs': {'x': {'dtype': 'float32', 'shape': ['n']}},"
                                    " 'outputs': {'y': {'dtype': 'float32', 'shape': ['n']}}}",
                                    n),
                        kernel("y[i] = -x[i]"));
}

static Evaluation expect_unverified(const char *folder, const char *text, const char *words) {
  Evaluation e = expect_verdict(folder, text, VERDICT_UNVERIFIED);
  assert_contains(e.message, words);
  assert_true(isnan(e.time_us) && isnan(e.speedup) && !e.workloads.count);
  return e;
}

TEST(what_does_not_fit_in_memory_is_unverified_with_an_estimate) {
  const char *folder = of_one_shape(1000000000);
  fixture_job.memory_bytes = 2e9;
  Evaluation e = expect_unverified(folder, kernel("y[i] = 0 - x[i]"), "needs 8 GB");
  assert_in_range(e.estimated_us, 2400, 5000); // 8 GB at up to 3.35 TB/s
  expect_verdict(folder, kernel("y[i + 1] = -x[i]"), VERDICT_FAULT);
  fixture_job.memory_bytes = 0;
}

TEST(scratch_buffers_count_against_the_memory) {
  fixture_job.memory_bytes = 2e9;
  const char *text =
      text_format(test_arena, "// @scratch big float32[1000000000]\n%s", kernel("y[i] = 2 * x[i]"));
  expect_unverified(doubling(2000), text, "needs 32 GB");
  fixture_job.memory_bytes = 0;
}

TEST(a_spent_time_is_unverified_and_no_timeout) {
  fixture_job.verify_seconds = 0.2;
  const char *slow = "float v = x[i]; for (int k = 0; n == 1500000 && k < n; k++) v = fmaxf(v, "
                     "x[i] - k); y[i] = 2 * v";
  Evaluation e = expect_unverified(doubling(TIMED), kernel(slow), "raise --verify-time");
  assert_true(isnan(e.estimated_us));
  fixture_job.verify_seconds = 0;
}

// y[r, c] = x[r, c] + x[r, cols + c], with `type` for the offsets and the rows along `axis` of the
// grid.
static const char *rows_kernel(const char *type, char axis) {
  return text_format(
      test_arena,
      "// @launch f<<<%s, 128>>>(x, y, cols)\n"
      "__global__ void f(const float *x, float *y, int cols) {\n"
      "  %s row = blockIdx.%c;\n"
      "  for (int c = threadIdx.x; c < cols; c += 128)\n"
      "    y[row * cols + c] = x[row * 2 * cols + c] + x[row * 2 * cols + cols + c];\n"
      "}\n",
      axis == 'x' ? "rows" : "dim3(1, rows)", type, axis);
}

TEST(the_largest_shape_that_the_axes_allow_is_checked) {
  const char *folder =
      problem_folder("{'axes': {'rows': {'max': 262144}, 'cols': {'max': 16384}}, 'workloads': "
                     "[{'rows': 8, 'cols': 64}],"
                     " 'inputs': {'x': {'dtype': 'float32', 'shape': ['rows', '2 * cols']}},"
                     " 'outputs': {'y': {'dtype': 'float32', 'shape': ['rows', 'cols']}}}",
                     rows_kernel("size_t", 'x'));
  expect_verdict(folder, rows_kernel("long long", 'x'), VERDICT_OK);
  assert_contains(expect_verdict(folder, rows_kernel("int", 'x'), VERDICT_FAULT).message,
                  "rows = 262144, cols = 16384");
  expect_wrong(folder, rows_kernel("unsigned", 'x'), "overflows 32 bits");
  assert_contains(expect_verdict(folder, rows_kernel("size_t", 'y'), VERDICT_MALFORMED).message,
                  "65535");
}
