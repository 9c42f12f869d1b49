// The server and its sessions, with an empty package in PyTorch's place.
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/eval/python/caller.h"

static const char stand_in[] = "class cuda:\n  is_initialized = bool\n";

static Python *python;

static void restore_variable(void *entry) {
  char *name = entry, *value = strchr(name, '=');
  if (value) *value++ = '\0';
  assert_int_equal(value ? setenv(name, value, 1) : unsetenv(name), 0);
}

static void set_variable(const char *name, const char *value) {
  const char *old = getenv(name);
  arena_defer(test_arena, restore_variable,
              text_format(test_arena, "%s%s%s", name, old ? "=" : "", old ? old : ""));
  setenv(name, value, 1);
}

static const char *on_python_path(const char *torch) {
  const char *folder = test_folder();
  test_write(folder, "torch/__init__.py", torch);
  set_variable("PYTHONPATH", folder);
  return folder;
}

static PythonSession *plain_session(void) {
  on_python_path(stand_in);
  return start_session(&python, (PythonConfig){0});
}

static void assert_result(PythonSession *session, const char *text, const char *wanted) {
  const char *result;
  assert_ok(result = run_text(session, text, 0));
  assert_string_equal(result, wanted);
}

static void assert_blamed(PythonSession *session, const char *text, const char *words) {
  assert_fails(run_text(session, text, 0), words);
  assert_int_equal(test_error.kind, ERROR_INPUT);
}

static void assert_cannot_start(const char *program, const char *words) {
  assert_ok(python = python_open(test_arena, &(PythonConfig){.program = program}, &test_error));
  assert_fails(python_start(python, &test_error), words);
  assert_int_equal(test_error.kind, ERROR_ENVIRONMENT);
}

TEST(what_a_file_does_wrong_has_its_line) {
  static const char *const cases[][2] = {
      {"x = 1\ndef f():\n  return 1 / 0\nf()\n", "modèle.py:3: ZeroDivisionError: division by "
                                                 "zero\n  return 1 / 0\n  called from modèle.py:4"},
      {"x = 1\ndef f(:\n", "modèle.py:2: SyntaxError"},
      {"import json\njson.loads('{')\n", "modèle.py:2: JSONDecodeError"},
      {"import sys\nsys.exit(0)\n", "modèle.py:2: SystemExit"},
      {"def f(): f()\nf()\n", "modèle.py:1: RecursionError"},
      {"\nx = bytearray(5 << 30)\n", "modèle.py:2: it needs more memory than it may have"},
      {"import ctypes\n\nctypes.string_at(0)\n", "modèle.py:3: Python crashed: Segmentation fault"},
      {"import os\nos._exit(0)\n", "modèle.py: Python ended without a word"},
      {"print('so far', '\\x1b[2J')\nraise ValueError\n", "It printed:\nso far ?[2J"},
  };
  PythonSession *session = plain_session();
  for (size_t i = 0; i < COUNT(cases); i++) assert_blamed(session, cases[i][0], cases[i][1]);
  assert_result(session, "result = 1", "1");
  assert_fails(
      python_call(test_arena, session, &(PythonCall){.function = "caller.fail"}, &test_error),
      "a fault of the tool");
  assert_int_equal(test_error.kind, ERROR_ENVIRONMENT);
}

TEST(a_file_that_never_ends_has_its_line) {
  PythonSession *session = plain_session();
  assert_fails(run_text(session, "\nwhile True: pass\n", 0.2), "modèle.py:2: it was still here");
  assert_fails(run_text(session, "import time\n\ntime.sleep(999)\n", 0.3),
               "modèle.py:3: it was still here after 1.8 s");
  assert_int_equal(test_error.kind, ERROR_INPUT);
  assert_result(session, "result = 1", "1");
}

TEST(printing_does_no_harm) {
  assert_result(plain_session(),
                "import sys\nprint('x' * 3000000)\nprint(1, file=sys.stderr)\nresult = 'é'",
                "\"é\"");
}

TEST(sessions_share_memory_with_their_caller_and_nothing_with_each_other) {
  PythonSession *session = plain_session();
  for (int round = 0; round < 2; round++) {
    Arena arena = {0};
    char *bytes = python_share(&arena, session, 3 * MIB, &test_error);
    assert_ok(bytes);
    bytes[0] = 7;
    assert_result(session,
                  "from kernelite import server\nm = server.shared(3 << 20)\n"
                  "m[-1] += m[0]\nserver.mark = 1",
                  "null");
    assert_int_equal(bytes[3 * MIB - 1], 7);
    arena_free(&arena);
  }
  const char *look = "from kernelite import server\nresult = hasattr(server, 'mark')";
  assert_result(session, look, "true");
  python_session_restart(session);
  assert_result(session, look, "false");
}

TEST(it_has_the_users_modules_but_no_other_file_nor_a_key) {
  const char *path = on_python_path(stand_in), *beside = test_folder();
  const char *secrets[] = {test_write(path, ".env", "key"), test_write(beside, "notes.txt", "key"),
                           test_write(test_folder(), "other.py", "key")};
  test_write(path, "one.py", "value = 1");
  test_write(beside, "two/__init__.py", "value = 2");
  set_variable("OPENAI_API_KEY", "key");
  PythonConfig config = {0};
  PUSH(test_arena, config.folders, beside);
  PythonSession *session = start_session(&python, config);
  assert_result(session, "import one, two\nresult = one.value + two.value", "3");
  for (size_t i = 0; i < COUNT(secrets); i++)
    assert_blamed(session, text_format(test_arena, "open('%s')", secrets[i]), "PermissionError");
  assert_blamed(session, text_format(test_arena, "open('%s/one.py', 'w')", path),
                "PermissionError");
  assert_blamed(session, "import socket\nsocket.socket()", "modèle.py:2: OSError");
  assert_result(session, "import os\nresult = os.getenv('OPENAI_API_KEY')", "null");
  assert_result(session, "import tempfile\nwith tempfile.TemporaryDirectory(): result = 1", "1");
}

TEST(torch_compile_gets_its_compiler_and_tritons_tools_wherever_they_are) {
  on_python_path(stand_in);
  const char *prefix = test_folder(), *tool = test_write(test_folder(), "ptxas", "tool");
  assert_int_equal(chmod(test_write(prefix, "bin/gcc", "#!/bin/sh\nexit 7\n"), 0755), 0);
  set_variable("PATH", text_format(test_arena, "%s/bin:%s", prefix, getenv("PATH")));
  set_variable("CC", "gcc");
  set_variable("TRITON_PTXAS_PATH", tool);
  PythonSession *session = start_session(&python, (PythonConfig){.gpu = true});
  assert_result(session, "import subprocess\nresult = subprocess.call('gcc')", "7");
  assert_result(session, "import os\nresult = len(open(os.getenv('TRITON_PTXAS_PATH')).read())",
                "4");
}

TEST(a_server_that_serves_in_person_is_started_again_after_a_crash) {
  on_python_path(stand_in);
  PythonSession *session = start_session(&python, (PythonConfig){.gpu = true});
  assert_result(session, "import torch\ntorch.mark = 1", "null");
  python_session_restart(session);
  const char *look = "import torch\nresult = hasattr(torch, 'mark')";
  assert_result(session, look, "true");
  assert_blamed(session, "import ctypes\nctypes.string_at(0)\n", "modèle.py:2: Python crashed");
  while (python_is_running(python)) usleep(1000);
  assert_ok(python_start(python, &test_error));
  assert_result(session, look, "false");
}

TEST(a_gpu_that_refuses_a_context_does_not_end_the_server) {
  on_python_path("class cuda:\n"
                 "  is_initialized = lambda: True\n"
                 "  max_memory_reserved = lambda: 0\n"
                 "  def synchronize(): raise RuntimeError('busy or unavailable')\n");
  PythonSession *session = start_session(&python, (PythonConfig){.gpu = true});
  for (int i = 0; i < 2; i++) assert_result(session, "result = 1", "1");
}

TEST(a_virtual_environment_is_asked_for_pytorch_and_then_used) {
  const char *folder = test_folder();
  set_variable("PYTHONPATH", "");
  // NOLINTNEXTLINE(cert-env33-c): the command is the test's own
  assert_int_equal(system(text_format(test_arena, "python3 -m venv --without-pip '%s'", folder)),
                   0);
  assert_cannot_start(folder,
                      text_format(test_arena, "%s/bin/python -m pip install torch", folder));
  Texts versions;
  assert_ok(folder_list(&versions, test_arena, path_join(test_arena, folder, "lib"), &test_error));
  const char *torch =
      text_format(test_arena, "lib/%s/site-packages/torch/__init__.py", versions.items[0]);
  test_write(folder, torch, "raise OSError('no libtorch')");
  assert_cannot_start(folder, "cannot import PyTorch: no libtorch");
  test_write(folder, torch, stand_in);
  const char *secret = test_write(folder, ".env", "key");
  set_variable("VIRTUAL_ENV", folder);
  assert_blamed(start_session(&python, (PythonConfig){0}),
                text_format(test_arena, "open('%s')", secret), "PermissionError");
}

TEST(a_missing_python_has_the_command_that_installs_it) {
  assert_cannot_start("/no/such/python", "--python /no/such/python is neither");
  assert_cannot_start("true", "does not work as Python 3.9 or later");
  set_variable("PATH", test_folder());
  set_variable("VIRTUAL_ENV", "");
  assert_cannot_start(NULL, "apt install python3-venv");
}
