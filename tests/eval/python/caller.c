#include "tests/eval/python/caller.h"

extern const EmbeddedFile test_modules[];

PythonSession *start_session(Python **python, PythonConfig config) {
  assert_ok(*python = python_open(test_arena, &config, &test_error));
  assert_ok(python_start(*python, &test_error));
  return python_session(test_arena, python_socket(*python), test_modules);
}

const char *run_text(PythonSession *session, const char *text, double seconds) {
  Source file = {"modèle.py", text};
  cJSON *request = json_new_object(test_arena);
  cJSON_AddStringToObject(request, "name", file.name);
  cJSON_AddStringToObject(request, "text", file.text);
  PythonCall call = {"caller.run", request, file, .seconds = seconds};
  const cJSON *result = python_call(test_arena, session, &call, &test_error);
  return result ? json_print(test_arena, result) : NULL;
}
