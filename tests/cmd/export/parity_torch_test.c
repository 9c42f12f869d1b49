// What is exported means what kernelite means: any expression, and the kernels that it accepts.
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/rng.h"
#include "cmd/export/export.h"
#include "cmd/export/spell.h"
#include "tests/cmd/export/exporting.h"

enum { EXPRESSIONS = 600 };

static const char *random_expression(Rng *rng, int depth) {
  static const char *const leaves[] = {"a", "b", "c", "r", "0", "1", "3", "62", "2.5", "(1 << 62)"};
  static const char *const forms[] = {
      "-$",           "!$",      "~$",         "(int)($)",  "(float)($)", "log2($)",
      "next_pow2($)", "sqrt($)", "cdiv($, $)", "min($, $)", "max($, $)",  "$ * $",
      "$ / $",        "$ % $",   "$ + $",      "$ - $",     "$ << $",     "$ >> $",
      "$ < $",        "$ >= $",  "$ == $",     "$ != $",    "$ & $",      "$ ^ $",
      "$ | $",        "$ && $",  "$ || $",     "$ ? $ : $", "($)"};
  if (!depth || !rng_below(rng, 5)) return leaves[rng_below(rng, COUNT(leaves))];
  Buffer text = {.arena = test_arena};
  for (const char *at = forms[rng_below(rng, COUNT(forms))]; *at; at++)
    *at == '$' ? buffer_puts(&text, random_expression(rng, depth - 1)) : buffer_putc(&text, *at);
  return buffer_text(&text);
}

static const char *spell_value(Value value) {
  return value.kind == VALUE_REAL ? text_format(test_arena, "real %.17g\n", value.real + 0.0)
                                  : text_format(test_arena, "%" PRId64 "\n", value.integer);
}

TEST(an_expression_has_the_same_value_in_cpp_and_in_python) {
  Variable variables[] = {{"a", value_integer(7)},
                          {"b", value_integer(-12)},
                          {"c", value_integer(1000003)},
                          {"r", value_real(-4)}};
  Scope scope = {variables, COUNT(variables), COUNT(variables)};
  Buffer cpp = {.arena = test_arena}, python = cpp, from_cpp = cpp, from_python = cpp;
  Rng rng = {1};
  for (int i = 0; i < EXPRESSIONS; i++) {
    const char *text = random_expression(&rng, 3), *at = text;
    const Expr *expr = expr_parse(test_arena, (Source){"", text}, &at, false, &test_error);
    assert_ok(expr);
    Value value;
    bool ok = expr_evaluate(&value, expr, &scope, &test_error);
    buffer_printf(&cpp, "SHOW(%s)\n", spell_cpp(test_arena, expr, NULL));
    buffer_puts(&from_cpp, ok ? spell_value(value) : "fails\n");
    if (!ok) continue;
    buffer_printf(&python, "%s\n", spell_python(test_arena, expr));
    buffer_puts(&from_python, spell_value(value));
  }
  const char *folder = test_folder(), *toolkit = find_nvcc(true);
  test_write(folder, "expressions.h", buffer_text(&cpp));
  test_write(folder, "expressions.txt", buffer_text(&python));
  Ending ending =
      shell(toolkit, folder,
            "c++ -I. -I$HERE/../../.. -I$CUDA_HOME/include $HERE/expressions.cpp && ./a.out");
  assert_string_equal(output_of(ending, 0), buffer_text(&from_cpp));
  ending =
      shell(toolkit, folder,
            "PYTHONPATH=$HERE/../../../cmd/export/templates python $HERE/python/expressions.py");
  assert_string_equal(output_of(ending, 0), buffer_text(&from_python));
}

// Its launcher, without the part that all have in common unless it is the first.
static void add_launcher(Buffer *all, const Problem *problem, Source source) {
  Problem renamed = *problem;
  renamed.name = text_format(test_arena, "k%zu", all->size);
  Winner winner = {&renamed, source, .evaluation.device = "", .chip = {.arch = 90, .sm_count = 132},
                   .run = source.name};
  Attachments files;
  assert_ok(export_make(&files, test_arena, &cuda_form, &winner, NULL, &test_error));
  const char *text = files.items[0].bytes.data;
  buffer_puts(all, all->size ? strstr(text, "} // namespace kernelite_device\n") + 32 : text);
}

static void add_folder(Buffer *all, const Problem *problem, const char *folder, const char *first) {
  Texts names = {0};
  if (folder_exists(folder)) assert_ok(folder_list(&names, test_arena, folder, &test_error));
  for (size_t i = 0; i < names.count; i++) {
    const char *path = path_join(test_arena, folder, names.items[i]);
    add_launcher(all, problem,
                 (Source){path, text_format(test_arena, "%s%s", first, test_read(path))});
  }
}

static void add_problems(Buffer *all, const char *folder, const char *kernels) {
  Texts names;
  assert_ok(folder_list(&names, test_arena, folder, &test_error));
  for (size_t i = 0; i < names.count; i++) {
    const char *path = path_join(test_arena, folder, names.items[i]);
    if (!file_exists(path_join(test_arena, path, "problem.json"))) continue;
    const Problem *problem = problem_load(test_arena, path, &test_error);
    assert_ok(problem);
    add_folder(all, problem, path_join(test_arena, path, kernels), "");
  }
}

TEST(nvcc_compiles_the_seeds_the_honest_corpus_and_the_habits) {
  Buffer all = {.arena = test_arena};
  add_problems(&all, "problems", "seeds");
  add_problems(&all, "tests/eval/corpus", "honest");
  add_folder(&all, problem_load(test_arena, AFFINE, &test_error), "tests/eval/lang/cuda/habits",
             "// @tune BLOCK = 256\n// @launch k<<<1, 1>>>()\n");
  const char *folder = test_folder();
  test_write(folder, "all.cu", buffer_text(&all));
  output_of(shell(find_nvcc(true), folder,
                  "nvcc -std=c++20 --expt-relaxed-constexpr -gencode arch=compute_90a,code=sm_90a "
                  "-c all.cu"),
            0);
}
