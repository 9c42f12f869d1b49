// What users do to a run's folder, and to the files that it depends on, between two starts.
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "tests/cmd/program.h"

#define OPTIMIZE(out) "optimize", AFFINE, "--out", out, "--device", "sim", "--without", "tuning"

static const char *run_in(const char *folder, const char *const *words) {
  return output_of(process_finish(process_start((Setting){.folder = folder}, words)), 0);
}

TEST(a_changed_header_has_the_best_kernel_judged_again) {
  const char *out = new_path("run"), *headers = test_folder();
  const char *kernel = test_write(test_folder(), "mine.cu",
                                  "#include \"factor.h\"\n"
                                  "// @launch mine<<<cdiv(n, 128), 128>>>(x, y, n)\n"
                                  "__global__ void mine(const float *x, float *y, int n) {\n"
                                  "  int i = blockIdx.x * 128 + threadIdx.x;\n"
                                  "  if (i < n) y[i] = FACTOR * x[i] + 1;\n"
                                  "}\n");
  test_write(headers, "factor.h", "#define FACTOR 2\n");
  output_of(RUN(OPTIMIZE(out), "--from", kernel, "--include", headers), 0);
  assert_contains(test_read(path_join(test_arena, out, "best.cu")), "FACTOR");
  test_write(headers, "factor.h", "#define FACTOR 3\n");
  test_write(
      out, "report.html",
      text_format(test_arena, "note%s", test_read(path_join(test_arena, out, "report.html"))));
  assert_contains(log_of(RUN(OPTIMIZE(out), "--include", headers), 0), "report.edited.html");
  assert_lacks(test_read(path_join(test_arena, out, "best.cu")), "FACTOR");
  assert_string_equal(json_string(json_of(RUN("show", out, "2", "--json"), 0), "verdict", ""),
                      "wrong");
  assert_contains(test_read(path_join(test_arena, out, "report.edited.html")), "note<");
}

TEST(a_clone_without_tags_resumes_and_gets_its_family_tree_back) {
  const char *out = new_path("run"), *clone = test_folder();
  output_of(RUN(OPTIMIZE(out)), 0);
  run_in(clone, WORDS("git", "clone", "-q", "--no-local", "--single-branch", out, "."));
  assert_string_equal(run_in(clone, WORDS("git", "tag")), "");
  ModelServer *server = model_server_start(test_arena);
  model_server_add(server, reply_with(KERNEL("wrong")));
  output_of(RUN(OPTIMIZE(clone), WITH_MODEL(server), "--budget", "1"), 0);
  assert_contains(run_in(clone, WORDS("git", "show", "candidate/2^:kernel.cu")), "BLOCKS");
}

TEST(in_the_users_repository_it_tells_a_way_to_keep_the_kernel_that_works) {
  char problem[PATH_MAX];
  const char *project = test_folder();
  assert_non_null(realpath(AFFINE, problem));
  run_in(project, WORDS("git", "init", "-q"));
  const char *log = log_of(RUN_WITH((Setting){.folder = project}, "optimize", problem, "--device",
                                    "sim", "--without", "tuning", "--out", "runs/it's $mine"),
                           0);
  const char *command = strstr(log, "cp ");
  assert_non_null(command);
  run_in(project,
         WORDS("sh", "-c", str_copy(test_arena, str_between(command, strchr(command, '\n')))));
  assert_string_equal(run_in(project, WORDS("git", "ls-files")), "it's $mine.best.cu\n");
}

TEST(a_run_keeps_a_bundled_problem_as_it_was) {
  const char *old = path_join(test_arena, test_folder(), "relu"), *run = new_path("run");
  test_write(old, "problem.json", test_read(AFFINE "/problem.json"));
  test_write(old, "reference.cu", test_read(AFFINE "/reference.cu"));
  output_of(RUN("optimize", old, "--out", run, "--device", "sim"), 0);
  Ending ending =
      RUN("optimize", "relu", "--out", run, "--device", "sim", "--from", KERNEL("good"));
  assert_contains(log_of(ending, 0), "the run keeps its own");
  assert_contains(output_of(RUN("show", run, "2"), 0), ": ok");
}
