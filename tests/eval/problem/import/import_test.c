// What importing does before any Python runs. python/ and cmd/import_torch_test.c have the rest.
#include "eval/problem/import/import.h"

#include <math.h>
#include <unistd.h>

#include "base/file.h"
#include "eval/problem/import/parts.h"
#include "eval/problem/import/save.h"
#include "tests/support/test.h"

static const Problem *import_with(ImportConfig config, const char *name) {
  Importer importer = {test_arena, .config = config};
  return import_problem(&importer, name, &test_error);
}

TEST(a_module_is_known_by_its_extension_and_named_without_it) {
  const char *folder = path_join(test_arena, test_folder(), "folder.py");
  assert_ok(folder_create(folder, &test_error));
  assert_true(import_recognises("level1/23_Softmax.py"));
  assert_true(import_recognises("MODEL.PY"));
  assert_false(import_recognises("level1/__init__.py"));
  assert_false(import_recognises(folder));
  assert_false(import_recognises("softmax"));
  Importer importer = {.arena = test_arena};
  assert_string_equal(import_name(&importer, "a.b/gpt_2.7B.py"), "gpt_2.7B");
  importer.config.backward = true;
  assert_string_equal(import_name(&importer, "norm.py"), "norm_backward");
}

TEST(other_problems_need_no_python_and_refuse_its_options) {
  assert_ok(import_with((ImportConfig){.python = "/no/python"}, "softmax"));
  assert_fails(import_with((ImportConfig){.exact = true}, "softmax"), "--exact is for a PyTorch");
  assert_fails(import_with((ImportConfig){.backward = true}, "softmax"), "--backward is for");
}

TEST(a_missing_file_is_bad_input_and_a_missing_python_is_not) {
  ImportConfig config = {.python = "/no/python"};
  assert_fails(import_with(config, "absent.py"), "absent.py");
  assert_int_equal(test_error.kind, ERROR_INPUT);
  assert_fails(import_with(config, test_write(test_folder(), "m.py", "")), "/no/python");
  assert_int_equal(test_error.kind, ERROR_ENVIRONMENT);
}

static const Problem *with_origin(const char *origin) {
  Sources files = {0};
  const char *json = text_format(test_arena,
                                 "{'outputs': {'y': {'dtype': 'float32', 'shape': []}}, "
                                 "'workloads': [{}], 'origin': %s}",
                                 origin);
  PUSH(test_arena, files, (Source){"problem.json", test_json(json)});
  PUSH(test_arena, files, (Source){"reference.cu", "// none"});
  return problem_from_files(test_arena, "p", "p.py", files, (Attachments){0}, &test_error);
}

TEST(the_origin_is_an_object_that_travels_with_the_problem) {
  const Problem *problem = with_origin("{'format': 'kernelbench'}");
  assert_ok(problem);
  cJSON *json = json_new_object(test_arena);
  problem_to_json(json, problem);
  assert_ok(problem = problem_from_json(test_arena, json, &test_error));
  assert_string_equal(json_string(problem->origin, "format", ""), "kernelbench");
  assert_fails(with_origin("'kernelbench'"), "origin must be an object");
}

TEST(a_saved_problem_loads_as_the_same_and_may_be_saved_again) {
  const Problem *problem = problem_load(test_arena, "softmax", &test_error);
  const char *folder = path_join(test_arena, test_folder(), "new/softmax");
  assert_ok(problem_save(problem, folder, &test_error));
  assert_ok(problem_save(problem, folder, &test_error));
  const Problem *loaded = problem_load(test_arena, folder, &test_error);
  assert_ok(loaded);
  assert_string_equal(loaded->digest.hex, problem->digest.hex);
  assert_int_equal(loaded->seeds.count, problem->seeds.count);
}

TEST(saving_overwrites_nothing_and_then_writes_nothing) {
  const Problem *problem = problem_load(test_arena, "softmax", &test_error);
  const char *folder = test_folder(), *mine = test_write(folder, "problem.json", "mine");
  assert_fails(problem_save(problem, folder, &test_error), "problem.json exists already");
  assert_string_equal(test_read(mine), "mine");
  assert_false(file_exists(path_join(test_arena, folder, "reference.cu")));
  assert_fails(problem_save(problem, mine, &test_error), "is a file");

  const char *other = test_folder(), *target = path_join(test_arena, other, "elsewhere");
  assert_int_equal(symlink(target, path_join(test_arena, other, "reference.cu")), 0);
  assert_fails(problem_save(problem, other, &test_error), "reference.cu exists already");
  assert_false(file_exists(target));
}

TEST(a_new_problem_adopts_no_file_of_another) {
  const Problem *problem = problem_load(test_arena, "softmax", &test_error);
  const char *folder = test_folder();
  test_write(folder, "check.py", "mine");
  assert_fails(problem_save(problem, folder, &test_error), "check.py would become part");
  assert_false(file_exists(path_join(test_arena, folder, "reference.cu")));
}

TEST(amdahls_law) {
  assert_near(amdahl_speedup(0.75, INFINITY), 4, 1e-12);
  assert_near(amdahl_speedup(0.5, 2), 4.0 / 3, 1e-12);
  assert_near(amdahl_speedup(1, 2), 2, 0);
  assert_true(isinf(amdahl_speedup(1 - 1e-15, INFINITY)));
}
