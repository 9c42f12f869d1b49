// What holds for every bundled problem, as far as it shows without a compiler.
#include <string.h>

#include "eval/plan/kernel.h"
#include "tests/support/test.h"

static const Problem *load(const char *name) {
  const Problem *problem = problem_load_bundled(test_arena, name, &test_error);
  assert_ok(problem);
  return problem;
}

// Each set has a file of tests, named after it.
TEST(each_is_in_a_set_and_has_its_reference_tested) {
  Texts names = problem_bundled(test_arena);
  assert_true(names.count >= 40);
  for (size_t i = 0; i < names.count; i++) {
    const char *path =
        text_format(test_arena, "tests/problems/%s_test.c", load(names.items[i])->set);
    assert_contains(test_read(path), text_format(test_arena, "sample_run(\"%s\"", names.items[i]));
  }
}

TEST(each_has_a_row_in_the_manual) {
  const char *manual = test_read("docs/problems.md");
  Texts names = problem_bundled(test_arena);
  for (size_t i = 0; i < names.count; i++)
    assert_contains(manual, text_format(test_arena, "| %s | `%s` |", load(names.items[i])->set,
                                        names.items[i]));
}

TEST(descriptions_name_every_tensor_and_scalar) {
  Texts names = problem_bundled(test_arena);
  for (size_t i = 0; i < names.count; i++) {
    const Problem *problem = load(names.items[i]);
    for (size_t t = 0; t < problem->tensors.count; t++)
      assert_contains(problem->description, problem->tensors.items[t].name);
    for (size_t s = 0; s < problem->scalars.count; s++)
      assert_contains(problem->description, problem->scalars.items[s]);
  }
}

TEST(each_has_seeds_and_every_seed_is_tunable) {
  Texts names = problem_bundled(test_arena);
  for (size_t i = 0; i < names.count; i++) {
    const Problem *problem = load(names.items[i]);
    assert_true(problem->seeds.count > 0);
    for (size_t s = 0; s < problem->seeds.count; s++) {
      const Kernel *kernel =
          kernel_parse(test_arena, problem->seeds.items[s], problem, &test_error);
      assert_ok(kernel);
      assert_true(kernel->tunables.count > 0);
    }
  }
}
