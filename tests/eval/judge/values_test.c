// Faults that only the values of real models show, each beside the kernel that is right.
#include "tests/eval/judge/fixture.h"

// `x` and `y` are [rows, cols]. `fill` is more JSON for `x`, with a comma before it.
static const char *matrix_json(const char *dtype, const char *fill) {
  return text_format(test_arena,
                     "{'axes': {'rows': {'max': 24}, 'cols': {'min': 8, 'max': 96}},"
                     " 'workloads': [{'rows': 24, 'cols': 96}],"
                     " 'inputs': {'x': {'dtype': '%s', 'shape': ['rows', 'cols']%s}},"
                     " 'outputs': {'y': {'dtype': '%s', 'shape': ['rows', 'cols']}}}",
                     dtype, fill, dtype);
}

// A thread runs `body` for each row. EACH goes through the row, with `v` as its element `c`.
static const char *row_kernel(const char *type, const char *body) {
  return text_format(test_arena,
                     "// @launch f<<<1, rows>>>(x, y, cols)\n"
                     "#define EACH for (int c = 0; c < cols; c++) if (float v = x[c]; true)\n"
                     "__global__ void f(const %s *x, %s *y, int cols) {\n"
                     "  x += threadIdx.x * cols, y += threadIdx.x * cols;\n%s\n}\n",
                     type, type, body);
}

static const char *rows(const char *body) {
  return row_kernel("float", body);
}

static const char *matrix_problem(const char *fill, const char *reference) {
  return problem_folder(matrix_json("float32", fill), rows(reference));
}

static void expect_wrong(const char *folder, const char *kernel, const char *words) {
  assert_contains(expect_verdict(folder, kernel, VERDICT_WRONG).message, words);
}

static const char *online_softmax(const char *start) {
  return text_format(test_arena,
                     "float top = %s, sum = 0;\n"
                     "EACH { float next = fmaxf(top, v);\n"
                     "       sum = sum * expf(top - next) + expf(v - next), top = next; }\n"
                     "EACH y[c] = expf(v - top) / sum;",
                     start);
}

TEST(masks_show_a_maximum_that_starts_wrongly) {
  const char *folder = matrix_problem("", online_softmax("-FLT_MAX"));
  expect_wrong(folder, rows(online_softmax("-INFINITY")), "masked to -inf in `x`");
  expect_wrong(folder, rows(online_softmax("-1e9f")), "some rows masked to -1.09951e+12");
  expect_verdict(folder, rows(online_softmax("-1e30f")), VERDICT_OK);
}

TEST(a_16_bit_input_is_masked_with_its_lowest_value) {
  const char *folder =
      problem_folder(matrix_json("float16", ""), row_kernel("__half", online_softmax("-FLT_MAX")));
  expect_wrong(folder, row_kernel("__half", online_softmax("-5e4f")), "masked to -65504");
}

TEST(a_problems_own_fill_rules_out_masks) {
  const char *folder = matrix_problem(", 'fill': {'dist': 'normal'}", online_softmax("-FLT_MAX"));
  expect_verdict(folder, rows(online_softmax("-INFINITY")), VERDICT_OK);
}

// Its infinities rule out −∞, but they stay where the mask is.
TEST(a_log_softmax_gets_sentinels) {
  const char *form = "float top = %s, sum = 0; EACH top = fmaxf(top, v); EACH sum += expf(v - top);"
                     "EACH y[c] = v - top - logf(sum);";
  const char *folder = matrix_problem("", text_format(test_arena, form, "-INFINITY"));
  expect_wrong(folder, rows(text_format(test_arena, form, "-1e4f")), "some rows masked");
}

TEST(a_scan_gets_no_mask) {
  const char *folder = matrix_problem("", "double sum = 0; EACH y[c] = sum, sum += v;");
  expect_verdict(folder, rows("float sum = 0; EACH sum += v, y[c] = sum - v;"), VERDICT_OK);
}

TEST(a_large_mean_shows_a_variance_that_cancels) {
  const char *centred = "float mean = 0, squares = 0; EACH mean += v; mean /= cols;"
                        "EACH squares += (v - mean) * (v - mean);"
                        "EACH y[c] = (v - mean) * rsqrtf(squares / cols + 1e-5f);";
  const char *form =
      "%s sum = 0, squares = 0; EACH sum += v, squares += (decltype(sum))v * v;"
      "sum /= cols; EACH y[c] = (v - sum) / sqrt(squares / cols - sum * sum + 1e-5f);";
  const char *folder = matrix_problem("", centred);
  expect_wrong(folder, rows(text_format(test_arena, form, "float")), "a mean of 160 deviations");
  expect_verdict(folder, rows(text_format(test_arena, form, "double")), VERDICT_OK);
}

#define NORMALISE(guard) "float sum = 0; EACH sum += v * v; EACH y[c] = v * rsqrtf(" guard ");"

TEST(rows_of_zeros_are_drawn_where_the_fill_and_the_reference_allow_them) {
  const char *guarded = NORMALISE("fmaxf(sum, 1e-24f)"), *unguarded = rows(NORMALISE("sum"));
  expect_wrong(matrix_problem("", guarded), unguarded, "rows of zeros in `x`");
  expect_wrong(matrix_problem(", 'fill': {'dist': 'uniform'}", guarded), unguarded, "of zeros");
  expect_verdict(matrix_problem(", 'fill': {'dist': 'uniform', 'low': 0.5}", guarded), unguarded,
                 VERDICT_OK);
  expect_verdict(matrix_problem("", NORMALISE("sum")), unguarded, VERDICT_OK);
}

TEST(ties_show_in_a_float_output) {
  const char *form = "float top = -FLT_MAX, count = 0; EACH top = fmaxf(top, v);"
                     "EACH count += v == top; EACH y[c] = (v == top) / %s;";
  const char *fill = ", 'fill': {'dist': 'uniform', 'low': 1, 'high': 1000}";
  expect_wrong(matrix_problem(fill, text_format(test_arena, form, "count")),
               rows(text_format(test_arena, form, "1.f")), "many equal values");
}

TEST(values_tie_with_a_threshold) {
  const char *json =
      "{'axes': {'n': {'max': 300}}, 'workloads': [{'n': 300}], 'scalars': {'t': 0.75},"
      " 'inputs': {'x': {'dtype': 'float32', 'shape': ['n']}},"
      " 'outputs': {'y': {'dtype': 'int32', 'shape': ['n']}}}";
  const char *form = "// @launch f<<<n, 1>>>(x, y, t)\n"
                     "__global__ void f(const float *x, int *y, float t) {\n"
                     "  y[blockIdx.x] = x[blockIdx.x] %s t;\n}\n";
  expect_wrong(problem_folder(json, text_format(test_arena, form, ">")),
               text_format(test_arena, form, ">="), "many equal values");
}

TEST(an_ignored_label_is_drawn_if_the_fill_names_one) {
  const char *json = "{'axes': {'n': {'max': 80}}, 'workloads': [{'n': 80}],"
                     " 'inputs': {'x': {'dtype': 'int32', 'shape': ['n'],"
                     "                  'fill': {'dist': 'uniform', 'high': 50%s}}},"
                     " 'outputs': {'y': {'dtype': 'int32', 'shape': ['n']}}}";
  const char *reference = vector_kernel("int32", "y[i] = x[i] == -100 ? 0 : x[i] + 1");
  const char *careless = vector_kernel("int32", "y[i] = x[i] + 1");
  expect_wrong(problem_folder(text_format(test_arena, json, ", 'ignored': -100"), reference),
               careless, "the ignored label in `x`");
  expect_verdict(problem_folder(text_format(test_arena, json, ""), reference), careless,
                 VERDICT_OK);
}

TEST(neither_sentinels_nor_a_few_huge_outputs_widen_the_tolerance) {
  static const char *const forms[] = {"EACH y[c] = v < 0.5f ? -1e9f : %s;",
                                      "EACH y[c] = c %% 8 ? -FLT_MAX : 1e-3f * %s;",
                                      "EACH y[c] = c ? %s : 1e8f * v;"};
  for (size_t i = 0; i < COUNT(forms); i++) {
    const char *folder = matrix_problem("", text_format(test_arena, forms[i], "v / 0.7f"));
    expect_wrong(folder, rows(text_format(test_arena, forms[i], "v / 0.701f")), "y[");
    expect_verdict(folder, rows(text_format(test_arena, forms[i], "v * (1 / 0.7f)")), VERDICT_OK);
  }
}

TEST(a_kernel_is_not_blamed_for_the_rounding_of_its_reference) {
  const char *form =
      "%s sum = 0; for (int k = 0; k < 4096; k++) sum += 1 + 0x1p-13f; y[i] = x[i] * %s";
  const char *folder = problem_folder(
      "{'axes': {'n': 32}, 'workloads': [{}], 'tolerance': {'rtol': 1e-5},"
      " 'inputs': {'x': {'dtype': 'float32', 'shape': ['n']}},"
      " 'outputs': {'y': {'dtype': 'float32', 'shape': ['n']}}}",
      vector_kernel("float32", text_format(test_arena, "{ %s; }",
                                           text_format(test_arena, form, "float", "sum"))));
  expect_verdict(folder, vector_kernel("float32", "y[i] = x[i] * 4096.5f"), VERDICT_OK);
  expect_wrong(folder, vector_kernel("float32", "y[i] = x[i] * 4097.5f"), "y[");
}

TEST(nan_matches_nan_where_the_inputs_hold_it) {
  const char *folder = vector_problem("float32", 64, 64, "x[i] < 0 ? 0 : x[i]", "");
  test_write(folder, "inputs.cu",
             "// @launch poke<<<1, n>>>(x)\n"
             "__global__ void poke(float *x) { if (threadIdx.x % 5 == 3) x[threadIdx.x] = NAN; }");
  expect_verdict(folder, vector_kernel("float32", "y[i] = x[i] <= 0 ? 0 : x[i]"), VERDICT_OK);
  expect_wrong(folder, vector_kernel("float32", "y[i] = fmaxf(x[i], 0)"), "nan");
  expect_wrong(folder, vector_kernel("float32", "if (x[i] == x[i]) y[i] = fmaxf(x[i], 0)"), "y[");
}
