#include "cmd/init/scaffold.h"

#include "base/rng.h"
#include "eval/plan/kernel.h"
#include "tests/support/test.h"

static Sources files;

static bool scaffold(const char *kernel) {
  return scaffold_from_kernel(&files, test_arena, (Source){"mine.cu", kernel}, &test_error);
}

static const Problem *problem_from(const char *kernel) {
  assert_ok(scaffold(kernel));
  const char *folder = test_folder();
  for (size_t i = 0; i < files.count; i++)
    test_write(folder, files.items[i].name, files.items[i].text);
  const Problem *problem = problem_load(test_arena, folder, &test_error);
  assert_ok(problem && kernel_parse(test_arena, problem->reference, problem, &test_error));
  return problem;
}

static const char rows_kernel[] =
    "// Not __global__ void this(float *one)\n"
    "__global__ void declared(float *);\n"
    "extern \"C\" __global__ void __launch_bounds__(256) norm(const __half *__restrict__ x,\n"
    "    float const weight[], /* out, */ float *y, const unsigned char *mask, int rows,\n"
    "    std::size_t cols, float eps = 1e-5f) {\n"
    "  int row = blockIdx.x;\n"
    "  for (int c = threadIdx.x; c < cols; c += 256) y[row * cols + c] = x[c];\n"
    "}\n";

TEST(pointers_become_tensors_and_numbers_axes_or_scalars) {
  const Problem *problem = problem_from(rows_kernel);
  assert_contains(problem->reference.text,
                  "// @launch norm<<<rows, 256>>>(x, weight, y, mask, rows, cols, eps)\n");
  assert_contains(problem->json.text,
                  "\"x\": { \"dtype\": \"float16\", \"shape\": [\"rows\", \"cols\"] }");
  assert_int_equal(problem->tensors.items[2].dtype, DTYPE_UINT8);
  assert_string_equal(problem->scalars.items[0], "eps");
}

static Access access_of_y(const char *body) {
  const Problem *problem = problem_from(text_format(
      test_arena, "__global__ void k(const float *x, float *y, float *z, int n) { z[0] = 1; %s }",
      body));
  return problem->tensors.items[1].name[0] == 'y' ? problem->tensors.items[1].access
                                                  : ACCESS_SCRATCH;
}

TEST(the_body_tells_what_a_plain_pointer_is_for) {
  assert_int_equal(access_of_y("if (y[0] == 1) z[1] = y[z[0]];"), ACCESS_INPUT);
  assert_int_equal(access_of_y("y[0] = x[0]; y[0] /= 2;"), ACCESS_OUTPUT);
  assert_int_equal(access_of_y("atomicAdd(&y[0], x[0]);"), ACCESS_OUTPUT);
  assert_int_equal(access_of_y("y[0] += x[0];"), ACCESS_INOUT);
  assert_int_equal(access_of_y("y[0] = x[0] + y[0];"), ACCESS_INOUT);
  assert_int_equal(access_of_y("float v = y[0]; y[0] = v * v;"), ACCESS_INOUT);
}

TEST(a_launch_line_of_the_user_is_kept) {
  const char *kernel = "// @launch k<4><<<1, 1>>>(x, y, n)\n"
                       "template <int N> __global__ void k(const float *x, float *y, int n) {}\n";
  assert_string_equal(problem_from(kernel)->reference.text, kernel);
}

TEST(what_cannot_be_guessed_is_explained) {
  assert_fails(scaffold("int main() {}"), "mine.cu defines no __global__");
  assert_fails(scaffold("\n__global__ void k(Params p) {}"), "mine.cu:2: this parameter");
  assert_fails(scaffold("template <class T> __global__ void k(T *y) {}"), "@launch");
  assert_fails(scaffold("__global__ void k(const float *x) {}"), "no output");
}

TEST(a_damaged_kernel_is_drafted_or_refused) {
  Rng rng = {1};
  for (int round = 0; round < 2000; round++) {
    char *text = text_copy(test_arena, rows_kernel);
    for (int i = 0; i < 4; i++)
      text[rng_below(&rng, sizeof rows_kernel - 1)] = "(){}[],*=\"/ "[rng_below(&rng, 13)];
    if (scaffold(text))
      assert_int_equal(files.count, 2);
    else
      assert_contains(test_error.message, "mine.cu");
  }
}
