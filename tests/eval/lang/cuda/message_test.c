// What is said of a source that does not compile.
#include "base/file.h"
#include "tests/eval/lang/cuda/compiling.h"

#define KERNEL "__global__ void k(float *y) {}\n"

typedef struct {
  const char *source, *start, *words;
} Case;

static void check_cases(Verdict verdict, const Case *cases, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const char *message = assert_refused(verdict, "k", cases[i].source);
    if (!text_starts_with(message, cases[i].start)) FAIL_TEST("%s\n%s", cases[i].source, message);
    assert_contains(message, cases[i].words);
  }
}

TEST(points_at_the_place_in_the_users_file) {
  assert_string_equal(assert_refused(VERDICT_COMPILE_ERROR, "k",
                                     "#line 90 \"elsewhere.cu\" /* a comment that\n"
                                     "goes on */ __global__ void k(float *y) {\n"
                                     "\t/* é */ *y =\tmissing;\n"
                                     "}"),
                      "my.cu:3: error: identifier \"missing\" is undefined\n"
                      "  \t/* é */ *y =\tmissing;\n"
                      "  \t            \t^");
}

TEST(places_the_errors_of_every_stage) {
  static const Case cases[] = {
      {"__global__ void k(float *y) {\n  *y = 1;\n", "my.cu:2: error: ", "expected a \"}\""},
      {"template <class T> T f(T x) { return x.a; }\n__global__ void k(int *y) { f(*y); }",
       "my.cu:1: error: ", "[with T=int]\" at line 2"},
      {"struct P {};\n__global__ void k(P *y) {\n  std::max(y[0], y[1]);\n}",
       "my.cu:3: error in kernelite/algorithm.cuh: ", "no operator \"<\""},
      {"__global__ void k(float *y) {\n  *y = 1;\n  asm volatile(\"nonsense;\");\n}",
       "my.cu:3: error: ", "'nonsense'"},
      {"__device__ float g(float);\n__global__ void k(float *y) { *y = g(1); }",
       "my.cu: error: ", "'g(float)'"},
      {"__global__ void k(int *y) { __shared__ volatile int s[100000]; *y = s[*y]; }",
       "my.cu: error: Entry function 'k(int*)' uses too much shared data (400000 bytes",
       "extern __shared__"},
  };
  check_cases(VERDICT_COMPILE_ERROR, cases, COUNT(cases));
}

TEST(says_what_to_do_about_host_code) {
  static const Case cases[] = {
      {"#include <torch/extension.h>\n" KERNEL, "my.cu:1: ", "device code only"},
      {KERNEL "void launch(float *y) { k<<<1, 1>>>(y); cudaMemset(y, 0, 4); }",
       "my.cu:2: ", "// @launch"},
      {KERNEL "int main() { float *y; cudaMalloc(&y, 4); }", "my.cu:2: ", "// @launch"},
      {KERNEL "void f(at::Tensor x);", "my.cu:2: ", "device code only"},
      {KERNEL "__host__ void helper() {}", "my.cu:2: ", "remove the host code"},
      {"#include <vector>\n" KERNEL "std::vector<int> v;", "my.cu:3: ", "remove the host code"},
      {"#include <cublas_v2.h>\n" KERNEL "cublasHandle_t h;",
       "my.cu:3: ", "write the kernel itself"},
      {"#include <thrust/device_vector.h>\n" KERNEL, "my.cu:1: ", "write the kernel itself"},
      {"#include \"helpers.cuh\"\n" KERNEL, "my.cu:1: ", "a kernel is one file"},
  };
  check_cases(VERDICT_COMPILE_ERROR, cases, COUNT(cases));
}

TEST(a_tunable_is_neither_defined_again_nor_tested_by_the_preprocessor) {
  static const Case cases[] = {
      {"\n#if BLOCK > 128\n#endif\n" KERNEL, "my.cu:2: `BLOCK`", "if constexpr"},
      {"#if 1\n#define BLOCK 128\n#endif\n" KERNEL, "my.cu:2: `BLOCK`", "remove this definition"},
      {"#undef BLOCK\n#define BLOCK 256\n" KERNEL, "my.cu:2: `BLOCK`", "remove this definition"},
      {KERNEL "enum { BLOCK = 128 };", "my.cu:2: `BLOCK`", "remove this definition"},
      {KERNEL "constexpr int BLOCK = sizeof(int);", "my.cu:2: `BLOCK`", "remove this definition"},
      {"__global__ void k(int *y) {\n  const int ROWS = 2, BLOCK = 128;\n}", "my.cu:2: `BLOCK`",
       "remove this definition"},
  };
  check_cases(VERDICT_MALFORMED, cases, COUNT(cases));
  CompileRequest request = request_for("k", KERNEL);
  request.tunables.items[0].name = "threadIdx";
  assert_contains(compile_request(&request).finding.message, "give the tunable another");
}

TEST(an_entry_is_one_global_function_of_the_source) {
  static const Case cases[] = {
      {"__global__ void other() {}", "my.cu:1: @launch names `k`", "no __global__ function"},
      {"__device__ void k() {}", "my.cu:1: @launch names `k`", "no __global__ function"},
      {"__global__ void k(int *y);", "my.cu:1: @launch names `k`", "no __global__ function"},
      {KERNEL "__global__ void k(int *y) {}", "my.cu:1: @launch names `k`", "overloaded"},
      {"template <class T> __global__ void k(T *y) {}", "my.cu:1: @launch", "template arguments"},
  };
  check_cases(VERDICT_MALFORMED, cases, COUNT(cases));
  CompileRequest request = request_for("k|a<1, 2>", KERNEL "\n// the launch of a");
  request.lines = (int[]){1, 3};
  assert_contains(compile_request(&request).finding.message, "my.cu:3: @launch names `a<1, 2>`");
}

TEST(keeps_to_the_first_errors_and_names_no_folder) {
  Buffer source = {.arena = test_arena};
  buffer_puts(&source, "#include <cuda_fp16.h>\nstruct __half2 {};\n" KERNEL);
  for (int i = 0; i < 30; i++) buffer_printf(&source, "int a%d = b%d;%5000s\n", i, i, "");
  const char *message = assert_refused(VERDICT_COMPILE_ERROR, "k", buffer_text(&source));
  assert_contains(message, "of cuda_fp16.h");
  assert_true(text_ends_with(message, "\n(and 26 more)"));
  assert_lacks(message, "/");
}

TEST(cannot_read_the_users_files_nor_tell_which_exist) {
  const char *folder = test_folder(), *secret = test_write(folder, "a", "the_key the_key");
  const char *const paths[] = {secret, path_join(test_arena, folder, "b"), "/dev/zero",
                               "../environ"};
  for (size_t i = 0; i < COUNT(paths); i++) {
    const char *message = assert_refused(VERDICT_COMPILE_ERROR, "k",
                                         text_format(test_arena, "#include \"%s\"\n", paths[i]));
    assert_contains(message, text_format(test_arena, "cannot open source file \"%s\"\n", paths[i]));
    assert_lacks(message, "the_key");
  }
}

TEST(endless_recursion_is_an_error_of_the_source) {
  assert_refused(VERDICT_COMPILE_ERROR, "k", "#include __FILE__\n");
  assert_contains(assert_refused(VERDICT_COMPILE_ERROR, "k",
                                 "template <int N> struct T : T<N + 1> {};\nT<0> t;\n" KERNEL),
                  "recursion");
}
