#include "tests/eval/lang/cuda/compiling.h"

#include <unistd.h>

CompileRequest request_for(const char *entries, const char *text) {
  CompileRequest request = {.source = {"my.cu", text}, .arch = 90};
  VEC(int) lines = {0};
  PUSH(test_arena, request.tunables, (NamedValue){"BLOCK", 256});
  for (Str name, rest = str_of(entries); str_split(&name, &rest, '|');) {
    PUSH(test_arena, request.entries, str_copy(test_arena, name));
    PUSH(test_arena, lines, 1);
  }
  request.lines = lines.items;
  return request;
}

// It ends with this process.
Compiler *shared_compiler(void) {
  static Compiler *compiler;
  if (!compiler) assert_ok(compiler = compiler_start((Texts){0}, false, &test_error));
  return compiler;
}

Compiled compile_request(const CompileRequest *request) {
  Compiled out;
  int connection = compiler_connect(shared_compiler(), &test_error);
  assert_ok(connection >= 0);
  assert_ok(compile(&out.binary, &out.finding, test_arena, connection, request, &test_error));
  close(connection);
  return out;
}

static Compiled compile_to(Verdict verdict, const char *entries, const char *text) {
  CompileRequest request = request_for(entries, text);
  Compiled out = compile_request(&request);
  if (out.finding.verdict != verdict)
    FAIL_TEST("%.2000s\nis %s, not %s:\n%s", text, verdict_name(out.finding.verdict),
              verdict_name(verdict), out.finding.message);
  return out;
}

Binary assert_compiles(const char *entries, const char *text) {
  return compile_to(VERDICT_OK, entries, text).binary;
}

const char *assert_refused(Verdict verdict, const char *entries, const char *text) {
  Compiled out = compile_to(verdict, entries, text);
  return text_copy(test_arena, out.finding.message);
}
