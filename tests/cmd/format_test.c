// Runs that earlier versions stored stay readable. Never make a bundle or an archive anew: add one.
#include "base/file.h"
#include "tests/cmd/program.h"

TEST(reads_a_run_of_format_1) {
  const char *run = run_of_format_1();
  const cJSON *shown = json_of(RUN("show", run, "--json"), 0), *best = json_get(shown, "best");
  assert_int_equal(json_integer(shown, "candidates", 0), 4);
  assert_int_equal(json_integer(json_get(shown, "verdicts"), "wrong", 0), 1);
  assert_near(json_number(shown, "dollars", 0), 0.008, 1e-12);
  assert_int_equal(json_integer(best, "id", 0), 2);
  assert_near(json_number(best, "speedup", 0), 6.4117, 1e-4);
  assert_contains(output_of(RUN("show", run, "5", "--part", "reply"), 0), "no_such_name");
  assert_contains(output_of(RUN("report", run, "--format", "md"), 0), "6.41");
}

TEST(a_csv_keeps_its_released_columns_in_their_places) {
  Ending ending = RUN("report", run_of_format_1(), "--format", "csv", "--table", "workloads");
  assert_contains(
      output_of(ending, 0),
      "shape,time_us,baseline_us,speedup,sol_us,cublas_us,note,eager_us,compiled_us,sol_share\r\n");
}

// Each archive is a run of AFFINE with three replies, made by commit 3f22d9b. The killed one has
// its last reply in the tail alone, with no verdict.
static const char *unpack(const char *name) {
  const char *run = test_folder();
  const char *archive = text_format(test_arena, "tests/cmd/format1_%s.tar.gz", name);
  output_of(process_finish(process_start((Setting){0}, WORDS("tar", "-xzf", archive, "-C", run))),
            0);
  return run;
}

static void open_export_and_resume(const char *run, int judged) {
  const cJSON *shown = json_of(RUN("show", run, "--json"), 0);
  assert_int_equal(json_integer(shown, "replies", 0), 3);
  assert_int_equal(json_integer(shown, "candidates", 0), judged);
  assert_true(json_is_true(json_get(shown, "best"), "stale"));
  output_of(RUN("export", run, "--to", "cuda", "--out", new_path("export")), 0);
  const char *steps = new_path("steps.jsonl");
  output_of(RUN("export", run, "--to", "trajectories", "--out", steps), 0);
  assert_int_equal(cJSON_GetArraySize(parse_json_lines(test_read(steps))), judged);

  ModelServer *server = model_server_start(test_arena);
  model_server_add(server, reply_with(KERNEL("wrong")));
  shown = json_of(RUN("optimize", AFFINE, "--out", run, "--device", "sim", WITH_MODEL(server),
                      "--budget", "4", "--without", "tuning", "--json"),
                  0);
  assert_int_equal(model_server_request_count(server), 1);
  assert_int_equal(json_integer(shown, "candidates", 0), 4);
  assert_int_equal(json_integer(json_get(shown, "best"), "id", 0), 5);
  assert_false(json_is_true(json_get(shown, "best"), "stale"));
  assert_contains(test_read(path_join(test_arena, run, "best.cu")), "void flat(");
  assert_false(file_exists(path_join(test_arena, run, "best.edited.cu")));
  Process git =
      process_start((Setting){.folder = run}, WORDS("git", "fsck", "--strict", "--no-dangling"));
  assert_string_equal(output_of(process_finish(git), 0), "");
}

TEST(a_whole_run_of_format_1_opens_exports_and_resumes) {
  open_export_and_resume(unpack("whole"), 3);
}

TEST(a_killed_run_of_format_1_opens_exports_and_resumes) {
  open_export_and_resume(unpack("killed"), 2);
}
