#include "eval/ptx/parse.h"

#include <string.h>

#include "base/rng.h"
#include "tests/support/test.h"

static const char *const sample_path = "tests/eval/ptx/sample.ptx";

static PtxModule sample(void) {
  PtxModule module;
  assert_ok(ptx_parse(&module, test_arena, test_read(sample_path), "fast.cu", &test_error));
  return module;
}

static PtxFunction function(const PtxModule *module, const char *name) {
  return module->functions.items[ptx_find_function(module, name)];
}

static size_t variable_index(const PtxModule *module, const char *name) {
  EACH (variable, module->variables)
    if (text_equal(variable->name, name)) return (size_t)(variable - module->variables.items);
  FAIL_TEST("no variable is named %s", name);
}

static PtxVariable variable(const PtxModule *module, const char *name) {
  return module->variables.items[variable_index(module, name)];
}

TEST(reads_the_heads_of_functions) {
  PtxModule module = sample();
  PtxFunction entry = function(&module, "main");
  assert_int_equal(module.arch, 90);
  assert_true(entry.entry && function(&module, "helper").defined);
  assert_false(function(&module, "malloc").defined);
  assert_int_equal(entry.max_threads, 128);
  assert_int_equal(module.variables.items[entry.params.items[0].index].align, 8);
  assert_int_equal(module.variables.items[entry.params.items[1].index].size, 16);
  assert_int_equal(entry.registers.count, 5);
}

TEST(reads_an_instruction_that_nobody_knows) {
  PtxModule module = sample();
  PtxInstruction frob = function(&module, "main").instructions.items[2];
  assert_string_equal(frob.name, "frob.a::b.x");
  assert_true(ptx_has(&frob, "a::b") && ptx_has(&frob, "x") && frob.from_asm);
  assert_int_equal(frob.operands.items[0].kind, PTX_PAIR);
  assert_int_equal(frob.operands.items[1].items[1].kind, PTX_SINK);
  assert_int_equal(frob.operands.items[2].items[0].index, variable_index(&module, "pointers"));
  assert_int_equal(frob.operands.items[2].items[0].bits, 8);
}

TEST(labels_belong_to_their_braces) {
  PtxModule module = sample();
  PtxInstruction *code = function(&module, "main").instructions.items;
  assert_true(code[1].guard->negated);
  assert_int_equal(code[1].operands.items[0].index, 4);
  assert_int_equal(code[3].operands.items[0].index, 2);
}

TEST(lines_are_those_of_the_users_file) {
  PtxModule module = sample();
  assert_int_equal(function(&module, "main").instructions.items[0].line, 7);
  assert_int_equal(function(&module, "main").instructions.items[1].line, 8);
  assert_int_equal(function(&module, "main").instructions.items[2].line, 3);
  assert_int_equal(function(&module, "helper").instructions.items[0].line, 0);
}

TEST(reads_initial_values) {
  PtxModule module = sample();
  assert_int_equal(variable(&module, "table").size, 12);
  assert_int_equal(variable(&module, "table").initial.size, 5);
  assert_memory_equal(variable(&module, "grid").initial.data, ((float[]){1.5F, 0, 2, -0.25F}), 16);
  assert_int_equal(variable(&module, "pointers").addresses.items[0].value.bits, 4);
  assert_int_equal(variable(&module, "bytes").addresses.items[1].shift, 8);
  assert_true(variable(&module, "dynamic").external);
}

TEST(reach_follows_pointers_in_variables) {
  PtxModule module = sample();
  PtxReach reach = ptx_reach(test_arena, &module, ptx_find_function(&module, "main"));
  assert_int_equal(reach.functions.count, 3);
  assert_int_equal(reach.functions.items[2], ptx_find_function(&module, "malloc"));
  for (size_t i = 0; i < reach.variables.count; i++)
    assert_int_not_equal(reach.variables.items[i], variable_index(&module, "unused"));
}

TEST(finds_names_in_symbols) {
  assert_string_equal(ptx_source_name(test_arena, "_ZZ4gemmPfE4tile"), "tile");
  assert_string_equal(ptx_source_name(test_arena, "_ZZ1kILi16EEvPfE2s1_0"), "s1");
  assert_string_equal(ptx_source_name(test_arena, "_ZN2ns5tableE"), "table");
  assert_string_equal(ptx_source_name(test_arena, "_ZZ1kPKiPiS5_iE1s"), "s");
  assert_string_equal(ptx_source_name(test_arena, "plain"), "plain");
}

TEST(says_what_is_wrong) {
  static const char *const cases[][2] = {
      {"\n.entry k() { bra nowhere; }", "undeclared `nowhere`"},
      {"\n.entry k() { ret }", "line 2 of the PTX: expected a name"},
      {".global .b8 x[1] = {1, 2};", "too many initial values"},
      {".global .b64 x[4000000000][4000000000];", "too large"},
      {".func f() {} .func f() {}", "defined twice"},
      {".global .b8 a[1][9] = {{1}}; .global .b8 b[1][67108860] = {{1}};", "too large"},
      {".func f() { mov.b32 {}, 0; }", "a list is empty"},
      {".func f() { to: .branchtargets ; }", "a list is empty"},
  };
  PtxModule module;
  for (size_t i = 0; i < COUNT(cases); i++)
    assert_fails(ptx_parse(&module, test_arena, cases[i][0], NULL, &test_error), cases[i][1]);
  for (const char *opener = "{([-"; *opener; opener++) {
    Buffer deep = {.arena = test_arena};
    buffer_puts(&deep, ".entry k() { mov ");
    for (int i = 0; i < 100000; i++) buffer_putc(&deep, *opener);
    assert_fails(ptx_parse(&module, test_arena, buffer_text(&deep), NULL, &test_error), "nesting");
  }
}

TEST(damaged_text_parses_or_is_refused) {
  const char *original = test_read(sample_path);
  size_t size = strlen(original), refused = 0;
  Rng rng = {1};
  for (int round = 0; round < 3000; round++) {
    Arena arena = {0};
    char *text = text_copy(&arena, original);
    for (int i = 0; i <= round % 3; i++)
      text[rng_below(&rng, size)] = original[rng_below(&rng, size + 1)];
    PtxModule module;
    if (!ptx_parse(&module, &arena, text, NULL, &test_error))
      refused++;
    else if (module.functions.count)
      ptx_reach(&arena, &module, module.functions.count - 1);
    arena_free(&arena);
  }
  assert_in_range(refused, 1000, 2900);
}
