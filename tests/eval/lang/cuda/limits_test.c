// Compiles that take seconds: bombs, and the large libraries.
#include "tests/eval/lang/cuda/compiling.h"

static void assert_defused(const char *source, const char *limit) {
  const char *message = assert_refused(VERDICT_COMPILE_ERROR, "k", source);
  assert_true(text_starts_with(message, "my.cu:"));
  assert_contains(message, limit);
  assert_compiles("k", text_format(test_arena, "__global__ void k() {} /* after\n%s */", source));
}

TEST(a_macro_bomb_ends) {
  assert_defused("#define TEN(x) x x x x x x x x x x\n"
                 "TEN(TEN(TEN(TEN(TEN(TEN(TEN(TEN(TEN(TEN(TEN(TEN(;))))))))))))",
                 "runaway");
}

TEST(a_template_bomb_ends) {
  assert_defused("template <int N, long I> struct T : T<N - 1, 2 * I>, T<N - 1, 2 * I + 1> {};\n"
                 "template <long I> struct T<0, I> {};\n"
                 "__global__ void k(int *y) { *y = sizeof(T<40, 1>); }",
                 "runaway");
}

TEST(a_huge_array_ends) {
  assert_defused("__device__ double a[1 << 30] = {1};\n"
                 "__global__ void k(double *y) { *y = a[threadIdx.x]; }",
                 "huge arrays");
}

TEST(a_huge_binary_is_refused) {
  assert_defused("__device__ double a[5 << 20] = {1};\n"
                 "__global__ void k(double *y) { *y = a[threadIdx.x]; }",
                 "huge arrays");
}

TEST(more_sets_of_libraries_than_are_kept_precompiled) {
  static const char *const uses[] = {
      "cuda::std::numeric_limits<int>::max()", "cooperative_groups::this_thread_block().size()",
      "sizeof(cub::BlockScan<int, BLOCK>::TempStorage)",
      "cub::Sum()(1, cooperative_groups::this_thread_block().size())", "cuda::std::is_void_v<int>"};
  for (size_t i = 0; i < COUNT(uses); i++)
    assert_compiles("k",
                    text_format(test_arena, "__global__ void k(int *y) { *y = %s; }", uses[i]));
}

TEST(an_error_inside_cub_is_placed_in_the_source) {
  const char *message = assert_refused(VERDICT_COMPILE_ERROR, "k",
                                       "#include <cub/cub.cuh>\n"
                                       "struct P { float a; };\n"
                                       "__global__ void k(P *y) {\n"
                                       "  __shared__ cub::WarpReduce<P>::TempStorage storage;\n"
                                       "  *y = cub::WarpReduce<P>(storage).Sum(*y);\n"
                                       "}");
  assert_contains(message, "my.cu:5: error in cub/");
}
