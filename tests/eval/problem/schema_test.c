// docs/problem.schema.json has the reader's fields and dtypes. tests/project/schema validates with
// it.
#include <string.h>

#include "tests/eval/problem/sample.h"

#define OUTPUT "'outputs': {'y': {'dtype': 'float32', 'shape': []}}"
#define FILLED(fill)                                                                               \
  "{'inputs': {'x': {'dtype': 'int8', 'shape': [], 'fill': " fill "}}, " OUTPUT "}"

// The whole schema for NULL.
static const cJSON *definition(const char *name) {
  const char *path = "docs/problem.schema.json";
  const cJSON *schema = json_parse(test_arena, (Source){path, test_read(path)}, &test_error);
  assert_ok(schema);
  return name ? json_get(json_get(schema, "definitions"), name) : schema;
}

static const char *fields_of(const cJSON *schema) {
  Texts names = {0};
  const cJSON *property;
  cJSON_ArrayForEach (property, json_get(schema, "properties"))
    PUSH(test_arena, names, property->string);
  return texts_join(test_arena, names, ", ");
}

// Given a field that is like none, the reader lists those that it knows.
TEST(has_the_fields_that_the_reader_knows) {
  static const struct {
    const char *definition, *problem;
  } places[] = {
      {NULL, "{'unheard_of': 0}"},
      {"axis", "{'axes': {'n': {'unheard_of': 0}}}"},
      {"input", "{'inputs': {'x': {'unheard_of': 0}}}"},
      {"output", "{'outputs': {'y': {'unheard_of': 0}}}"},
      {"file", FILLED("{'file': 'a.npy', 'unheard_of': 0}")},
      {"distribution", FILLED("{'unheard_of': 0}")},
      {"tolerance", "{'tolerance': {'unheard_of': 0}, " OUTPUT "}"},
      {"workload", "{'workloads': [{'unheard_of': 0}], " OUTPUT "}"},
  };
  for (size_t i = 0; i < COUNT(places); i++) {
    const char *name = places[i].definition;
    // In a fill of no known kind, the reader offers the other kind too.
    const char *more = name && text_equal(name, "distribution") ? ", file" : "";
    assert_fails(load_json(test_folder(), places[i].problem),
                 text_format(test_arena, "it knows %s%s\n", fields_of(definition(name)), more));
  }
}

TEST(has_the_dtypes_that_the_reader_knows) {
  const cJSON *forms = json_get(definition("dtype"), "anyOf");
  const cJSON *names = json_get(cJSON_GetArrayItem(forms, 0), "enum");
  assert_int_equal(cJSON_GetArraySize(names), DTYPE_COUNT);
  for (Dtype dtype = 0; dtype < DTYPE_COUNT; dtype++)
    assert_string_equal(cJSON_GetArrayItem(names, (int)dtype)->valuestring,
                        dtype_info(dtype)->name);
  const char *pattern = json_string(cJSON_GetArrayItem(forms, 1), "pattern", "()");
  Dtype dtype;
  for (Str name, rest = str_between(strrchr(pattern, '(') + 1, strrchr(pattern, ')'));
       str_split(&name, &rest, '|');)
    if (!dtype_parse(&dtype, name)) FAIL_TEST("`%.*s` is no dtype", STR_ARG(name));
}

TEST(a_problem_may_name_it) {
  assert_ok(load_json(test_folder(), "{'$schema': 'a.json', 'workloads': [{}], " OUTPUT "}"));
}
