#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "eval/problem/shape.h"
#include "tests/eval/problem/sample.h"

static const char full[] =
    "{'description': 'Décrit.',\n"
    " 'axes': {'area': 'side * n', 'n': {'min': 3, 'max': 100, 'multiple_of': 4},\n"
    "          'side': 'width / 2', 'width': 16, 'k': {'values': [8, 2]}},\n"
    " 'constraints': ['n % k == 0'],\n"
    " 'scalars': {'whole': 2, 'real': 2.0, 'root': 'sqrt(width)', 'drawn': {'dist': 'uniform'}},\n"
    " 'inputs': {'x': {'dtype': 'bf16', 'shape': ['n', 'side'], 'strides': [16, 1]},\n"
    "            'i': {'dtype': 'int32', 'shape': [], 'fill': {'dist': 'uniform', 'high': 'n'}}},\n"
    " 'outputs': {'y': {'dtype': 'float32', 'shape': ['area'], 'tolerance': {'atol': 0.5}}},\n"
    " 'tolerance': {'rtol': 0.25},\n"
    " 'flops': '2 * area',\n"
    " 'workloads': [{'n': 8, 'k': 2},\n"
    "               {'n': 16, 'k': 8, 'weight': 3, 'scalars': {'whole': 5},\n"
    "                'fill': {'x': {'dist': 'normal', 'std': 7}}, 'tolerance': {'rtol': 0}}]}";

static const Problem *load_full(void) {
  const Problem *problem = load_json(test_folder(), full);
  assert_ok(problem);
  return problem;
}

static const Problem *load_changed(const char *from, const char *to) {
  const char *at = strstr(full, from);
  assert_non_null(at);
  return load_json(test_folder(), text_format(test_arena, "%.*s%s%s", (int)(at - full), full, to,
                                              at + strlen(from)));
}

static Value value_in(const Problem *problem, size_t workload, const char *name) {
  Scope scope;
  assert_ok(workload_scope(&scope, test_arena, problem, &problem->workloads.items[workload], 1,
                           &test_error));
  return *scope_find(&scope, str_of(name));
}

TEST(derives_axes_in_any_order) {
  const Problem *problem = load_full();
  assert_int_equal(value_in(problem, 0, "area").integer, 64);
  assert_int_equal(problem->axes.items[1].min, 4);
  assert_true(problem->axes.items[2].fixed && !problem->axes.items[0].fixed);
  assert_string_equal(shape_format(test_arena, problem, &problem->workloads.items[1].shape),
                      "n = 16, k = 8");
}

TEST(a_scalar_is_whole_unless_it_has_a_point) {
  const Problem *problem = load_full();
  assert_int_equal(value_in(problem, 0, "whole").kind, VALUE_INTEGER);
  assert_int_equal(value_in(problem, 0, "real").kind, VALUE_REAL);
  assert_near(value_in(problem, 0, "root").real, 4, 0);
  assert_near(value_in(problem, 0, "drawn").real, 0.5, 0.5);
}

TEST(a_workload_overrides_only_what_it_names) {
  const Problem *problem = load_full();
  const Settings *plain = &problem->workloads.items[0].settings,
                 *own = &problem->workloads.items[1].settings;
  assert_true(!plain->fills[0].given && own->fills[0].given);
  assert_true(plain->tolerances[2].rtol == 0.25 && plain->tolerances[2].atol == 0.5);
  assert_true(own->tolerances[2].rtol == 0 && own->tolerances[2].atol == 0.5);
  assert_int_equal(value_in(problem, 1, "whole").integer, 5);
}

TEST(the_speed_of_light_is_the_slower_of_bytes_and_flops) {
  const Problem *problem = load_full();
  Chip chip = {.bandwidth = 1e6, .peak_flops = {[DTYPE_BFLOAT16] = 1e6, [DTYPE_INT32] = 1e9}};
  double sol;
  assert_ok(workload_sol_us(&sol, problem, &problem->workloads.items[0], &chip, &test_error));
  assert_near(sol, 64 * 2 + 4 + 64 * 4, 1e-9);
  chip.bandwidth = 1e9;
  assert_ok(workload_sol_us(&sol, problem, &problem->workloads.items[0], &chip, &test_error));
  assert_near(sol, 128, 1e-9);
}

TEST(names_the_field_and_the_cause) {
  static const char *const cases[][3] = {
      {"['n', 'side']", "['n', 'sid']",
       "problem.json:6: inputs.x.shape[1] names `sid`, which is no axis (did you mean `side`?)"},
      {"'workloads'", "'workload'",
       "workload is not a field that kernelite knows (did you mean `workloads`?)"},
      {"'bf16'", "'bfloat61'",
       "inputs.x.dtype is `bfloat61`, which is no dtype (did you mean `bfloat16`?)"},
      {"'width / 2'", "'area / 2'", "depends on itself"},
      {"'n': 8, 'k': 2", "'n': 8", "workloads[0] needs a value for `k`"},
      {"'n': 8,", "'n': 6,",
       "workloads[0].n is outside the axis, which runs from 4 to 100 in steps of 4"},
      {"'n': 8,", "'n': 8.5,", "must be a whole number"},
      {"'n': 8,", "'n': 8, 'side': 9,", "workloads[0].side is 8 by `axes`"},
      {"'n': 16,", "'n': 12,", "this constraint does not hold"},
      {"'min': 3,", "'min': 101,", "axes.n has no value from `min` to `max`"},
      {", 'fill': {'dist': 'uniform', 'high': 'n'}", "",
       "inputs.i holds integers, so it needs a `fill`"},
      {"'high': 'n'", "'high': 0", "`high` is excluded"},
      {"'high': 'n'", "'high': 1e10", "int32 cannot hold"},
      {"'std': 7", "'low': 7", "workloads[1].fill.x.low is not a field"},
      {"{'whole': 5}", "{'hole': 5}", "did you mean `whole`"},
      {"'y': {", "'x': {", "outputs.x has the name of another"},
      {"'y': {", "'my y': {", "needs a name of ASCII letters"},
      {"[16, 1]", "[16]", "one stride for each"},
      {"['area']", "['area', 1e12]", "more than 2^40 elements"},
      {"['area']", "['-area']", "gets a size of -64"},
      {"['area']", "'area'", "outputs.y.shape must be a list"},
      {"'2 * area'", "'2 area'", "expected an operator"},
      {"'2 * area'", "'2 \\u002a aera'", "problem.json:10: flops names `aera`"},
      {"'weight': 3", "'weight': 0", "must be above 0"},
      {"'rtol': 0.25", "'rtol': -1", "not negative"},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    assert_fails(load_changed(cases[i][0], cases[i][1]), cases[i][2]);
    assert_int_equal(test_error.kind, ERROR_INPUT);
  }
}

TEST(a_file_from_windows_is_the_same_problem) {
  Buffer saved = {.arena = test_arena};
  buffer_puts(&saved, "\xEF\xBB\xBF");
  for (const char *at = full; *at; at++)
    buffer_printf(&saved, "%s%c", *at == '\n' ? "\r" : "", *at);
  const Problem *problem = load_json(test_folder(), buffer_text(&saved));
  assert_ok(problem);
  assert_string_equal(problem->digest.hex, load_full()->digest.hex);
}

TEST(the_digest_covers_the_baseline_but_not_the_seeds) {
  const char *folder = test_folder();
  const Problem *plain = load_json(folder, full);
  test_write(folder, "seeds/a.cu", "// a");
  const Problem *seeded = load_json(folder, full);
  assert_int_equal(seeded->seeds.count, 1);
  assert_string_equal(seeded->digest.hex, plain->digest.hex);
  test_write(folder, "baseline.cu", "// b");
  assert_string_not_equal(load_json(folder, full)->digest.hex, plain->digest.hex);
}

TEST(a_name_that_is_not_utf8_is_refused) {
  const char *folder = test_folder();
  assert_fails(load_json(path_join(test_arena, folder, "caf\xe9"), full), "not UTF-8; rename it");
  test_write(folder, "seeds/\xe9.cu", "// a");
  assert_fails(load_json(folder, full), "not UTF-8; rename it");
}

TEST(is_found_by_folder_file_or_bundled_name) {
  const char *folder = path_join(test_arena, test_folder(), "mon problème");
  assert_ok(load_json(folder, full));
  assert_string_equal(
      problem_load(test_arena, path_join(test_arena, folder, "problem.json"), &test_error)->name,
      "mon problème");
  assert_string_equal(problem_load(test_arena, "softmax", &test_error)->reference.name,
                      "softmax/reference.cu");
  assert_fails(problem_load(test_arena, "sofmax", &test_error), "did you mean `softmax`");
  assert_fails(problem_load(test_arena, test_folder(), &test_error),
               "a folder with a problem.json");
  assert_int_equal(remove(path_join(test_arena, folder, "reference.cu")), 0);
  assert_fails(problem_load(test_arena, folder, &test_error), "has no reference.cu");
}

static const Problem *load_with_file(const char *folder, const char *file, int n) {
  return load_json(folder, text_format(test_arena,
                                       "{'axes': {'n': {'max': 9}}, 'workloads': [{'n': %d}],"
                                       " 'inputs': {'x': {'dtype': 'float32', 'shape': ['n'], "
                                       "'inout': true, 'fill': {'file': '%s'}}}}",
                                       n, file));
}

TEST(a_fill_file_travels_with_its_problem) {
  const char *folder = test_folder();
  const float values[] = {1, 0, -2.5f};
  Array array = {DTYPE_FLOAT32, {.rank = 1, .dims = {3}}, (const char *)values};
  layout_finish(&array.layout, false);
  assert_ok(file_write(path_join(test_arena, folder, "x.npy"), array_to_npy(test_arena, &array),
                       &test_error));
  const Problem *problem = load_with_file(folder, "x.npy", 3);
  assert_ok(problem);
  cJSON *json = json_new_object(test_arena);
  problem_to_json(json, problem);
  const Problem *copy = problem_from_json(test_arena, json, &test_error);
  assert_ok(copy);
  assert_string_equal(copy->digest.hex, problem->digest.hex);
  assert_memory_equal(copy->settings.fills[0].array->data, values, sizeof values);

  assert_fails(load_with_file(folder, "x.npy", 4), "makes `x` [4], but its file holds [3]");
  assert_fails(load_with_file(folder, "y.npy", 3), "No such file");
  assert_fails(load_with_file(folder, "../x.npy", 3), "inside the problem's folder");
}

static const char *json_with_fill(const char *dtype, const char *fill) {
  return text_format(test_arena,
                     "{'workloads': [{}], 'inputs': {'x': {'dtype': '%s', 'shape': [1, 2], "
                     "'inout': true, 'fill': %s}}}",
                     dtype, fill);
}

static const Problem *load_with_element(const char *dtype, double value) {
  const char *folder = test_folder();
  const double values[] = {1, value};
  Array array = {DTYPE_FLOAT64, {.rank = 2, .dims = {1, 2}}, (const char *)values};
  layout_finish(&array.layout, false);
  assert_ok(file_write(path_join(test_arena, folder, "x.npy"), array_to_npy(test_arena, &array),
                       &test_error));
  return load_json(folder, json_with_fill(dtype, "{'file': 'x.npy'}"));
}

TEST(a_file_with_an_element_that_the_dtype_cannot_hold_is_refused) {
  assert_fails(load_with_element("int8", 300), "element [0, 1] is 300, which int8 cannot hold");
  assert_fails(load_with_element("uint8", -1), "is -1");
  assert_fails(load_with_element("int32", 0.5), "is 0.5");
  assert_fails(load_with_element("int64", NAN), "is nan");
  assert_fails(load_with_element("bool", 2), "is 2");
  assert_fails(load_with_element("float16", 1e5), "is 100000");
  assert_fails(load_with_element("float8_e4m3", INFINITY), "is inf");
  assert_ok(load_with_element("int8", -128) && load_with_element("float16", 0.1) &&
            load_with_element("float16", -INFINITY) && load_with_element("bfloat16", NAN));
}

TEST(a_distribution_that_the_dtype_cannot_hold_is_refused_but_opens_in_a_stored_run) {
  static const char *const refused[][2] = {
      {"int8", "{'dist': 'normal', 'mean': 300, 'std': 0}"},
      {"int32", "{'dist': 'normal', 'mean': 0.5, 'std': 0}"},
      {"uint8", "{'dist': 'normal', 'std': 10}"},
      {"float16", "{'dist': 'normal', 'std': 1e5}"},
      {"float16", "{'dist': 'normal', 'mean': 1e-12, 'std': 0}"},
      {"bfloat16", "{'dist': 'uniform', 'low': 1.001, 'high': 1.002}"},
      {"float16", "{'dist': 'uniform', 'low': 0, 'high': 1e-12}"}};
  for (size_t i = 0; i < COUNT(refused); i++) {
    const char *json = json_with_fill(refused[i][0], refused[i][1]);
    assert_fails(load_json(test_folder(), json), "cannot hold");
    cJSON *stored = json_new_object(test_arena), *files = cJSON_AddObjectToObject(stored, "files");
    cJSON_AddStringToObject(files, "problem.json", test_json(json));
    cJSON_AddStringToObject(files, "reference.cu", "");
    assert_ok(problem_from_json(test_arena, stored, &test_error));
  }
  assert_fails(
      load_json(test_folder(), json_with_fill("uint8", "{'dist': 'uniform', 'ignored': -100}")),
      "uint8 cannot hold -100");
}

TEST(a_scalar_may_use_one_that_stands_after_it) {
  const char *form = "{'workloads': [{}], 'scalars': {'a': '2 * b', 'b': '%s'},"
                     " 'outputs': {'y': {'dtype': 'float32', 'shape': []}}}";
  const Problem *problem = load_json(test_folder(), text_format(test_arena, form, "3"));
  Scope scope;
  assert_ok(problem &&
            workload_scope(&scope, test_arena, problem, problem->workloads.items, 0, &test_error));
  assert_int_equal(scope_find(&scope, str_of("a"))->integer, 6);
  assert_fails(load_json(test_folder(), text_format(test_arena, form, "a")), "depends on itself");
}
