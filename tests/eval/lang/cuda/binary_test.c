// What comes out of a source that compiles.
#include "base/file.h"
#include "tests/eval/lang/cuda/compiling.h"

TEST(gives_ptx_with_lines_and_a_cubin) {
  CompileRequest request = request_for("k", "#line 500 \"other.cu\"\n"
                                            "extern \"C\" __global__ void k(int *y) {\n"
                                            "  *y = BLOCK + 1;\n"
                                            "}");
  Binary binary = compile_request(&request).binary;
  assert_string_equal(binary.name, "my.cu");
  assert_string_equal(binary.entries.items[0].symbol, "k");
  assert_contains(binary.ptx, ".target sm_90a");
  assert_contains(binary.ptx, ".loc\t1 3 ");
  assert_contains(binary.ptx, ", 257;");
  assert_memory_equal(binary.cubin.data, "\177ELF", 4);
  request.arch = 80;
  request.tunables.items[0].value = -8;
  binary = compile_request(&request).binary;
  assert_contains(binary.ptx, ".target sm_80\n");
  assert_contains(binary.ptx, ", -7;");
}

TEST(finds_entries_however_they_are_declared) {
  Binary binary = assert_compiles(
      "hidden|space::tiled<float, BLOCK>|space::tiled<half, 4>|nameless|plain",
      "static __global__ void hidden(int *y) { *y = 1; }\n"
      "namespace space { template <class T, int BLOCK> __global__ void tiled(T *y) {} }\n"
      "namespace { __global__ void nameless() {} }\n"
      "extern \"C\" { __global__ void __launch_bounds__(BLOCK) plain() {} }\n");
  assert_int_equal(binary.entries.count, 5);
  assert_string_equal(binary.entries.items[1].name, "space::tiled<float, BLOCK>");
  assert_string_equal(binary.entries.items[1].symbol, "_ZN5space5tiledIfLi256EEEvPT_");
  assert_string_equal(binary.entries.items[2].params.items[0].type_name, "__half*");
  for (size_t i = 0; i < binary.entries.count; i++)
    assert_contains(binary.ptx,
                    text_format(test_arena, ".entry %s(", binary.entries.items[i].symbol));
}

TEST(tells_the_type_of_each_parameter) {
  static const Param wanted[] = {
      {PARAM_POINTER, 8, "const float*"},  {PARAM_SIGNED, 4, "int"},
      {PARAM_UNSIGNED, 4, "unsigned int"}, {PARAM_UNSIGNED, 8, "unsigned long"},
      {PARAM_SIGNED, 1, "signed char"},    {PARAM_BOOL, 1, "bool"},
      {PARAM_FLOAT, 4, "float"},           {PARAM_FLOAT, 8, "double"},
      {PARAM_HALF, 2, "__half"},           {PARAM_BFLOAT16, 2, "__nv_bfloat16"},
      {PARAM_SIGNED, 2, "Mode"},           {PARAM_OTHER, 16, "float4"},
      {PARAM_OTHER, 12, "Tile<int, 3>"}};
  Binary binary = assert_compiles(
      "k",
      "enum class Mode : short {};\n"
      "template <class T, int N> struct Tile { T items[N]; };\n"
      "extern \"C\" __global__ void k(const float *__restrict__, const int, uint32_t, size_t,\n"
      "  int8_t, bool, float, double, half, __nv_bfloat16, Mode, float4, Tile<int, 3>) {}");
  const Entry *entry = &binary.entries.items[0];
  assert_int_equal(entry->params.count, COUNT(wanted));
  for (size_t i = 0; i < COUNT(wanted); i++) {
    assert_string_equal(entry->params.items[i].type_name, wanted[i].type_name);
    assert_int_equal(entry->params.items[i].kind, wanted[i].kind);
    assert_int_equal(entry->params.items[i].size, wanted[i].size);
  }
}

TEST(takes_the_figures_from_ptxas_and_not_from_the_source) {
  Binary binary = assert_compiles(
      "staged|spilled", "#pragma message(\"\\nptxas info    : Function properties for staged\\n"
                        "ptxas info    : Used 1 registers, 7 bytes smem\\n\")\n"
                        "extern \"C\" __global__ void staged(float *y) {\n"
                        "  __shared__ float tile[BLOCK];\n"
                        "  tile[threadIdx.x] = *y; __syncthreads(); *y = tile[1];\n"
                        "}\n"
                        "__global__ void __launch_bounds__(1024, 2) spilled(volatile float *y) {\n"
                        "  float kept[48];\n"
                        "  _Pragma(\"unroll\") for (int i = 0; i < 48; i++) kept[i] = y[i];\n"
                        "  _Pragma(\"unroll\") for (int i = 0; i < 48; i++) y[i] = kept[i];\n"
                        "}");
  const Entry *staged = &binary.entries.items[0], *spilled = &binary.entries.items[1];
  assert_int_equal(staged->shared_bytes, 1024);
  assert_in_range(staged->registers, 4, 16);
  assert_int_equal(staged->spill_bytes + staged->stack_bytes + spilled->shared_bytes, 0);
  assert_int_equal(spilled->registers, 32);
  assert_in_range(spilled->spill_bytes, 16 * 4, 48 * 4);
  assert_in_range(spilled->stack_bytes, 16 * 4, 48 * 4);
}

TEST(infinity_is_a_constant_in_the_code) {
  const char *ptx = assert_compiles("k", "__global__ void k(float *y) { *y *= -INFINITY; }").ptx;
  assert_contains(ptx, "0fFF800000");
  assert_lacks(ptx, "div.");
}

TEST(compiles_what_people_habitually_write) {
  static const char folder[] = "tests/eval/lang/cuda/habits";
  Texts names;
  assert_ok(folder_list(&names, test_arena, folder, &test_error));
  assert_true(names.count > 0);
  for (size_t i = 0; i < names.count; i++)
    assert_compiles("k", test_read(path_join(test_arena, folder, names.items[i])));
}

TEST(a_no_break_space_is_a_space) {
  assert_compiles("k", "__global__\u00A0void k(int *y) {\n\u00A0\u00A0*y =\u202F1;\n}");
}
