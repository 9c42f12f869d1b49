// `export --to trajectories`, end to end.
#include "base/file.h"
#include "tests/cmd/program.h"

#define EXPORT(folder) "export", folder, "--to", "trajectories"

static const cJSON *exported(const char *folder, const char *steps) {
  const char *path = text_format(test_arena, "%s/export/trajectories/%s.jsonl", folder, steps);
  assert_contains(log_of(RUN(EXPORT(folder), "--steps", steps), 0), path);
  return parse_json_lines(test_read(path));
}

TEST(a_run_of_format_1_gives_its_steps) {
  const char *run = run_of_format_1();
  const cJSON *steps = exported(run, "all"), *wrong = row_with(steps, "verdict", "wrong");
  assert_int_equal(cJSON_GetArraySize(steps), 4);
  assert_contains(json_string(wrong, "feedback", ""), "y[0]: got");
  assert_contains(test_read(path_join(test_arena, run, "export/trajectories/all.jsonl")),
                  "\"reward\":0.0,");
  const cJSON *improved = exported(run, "improved"), *pairs = exported(run, "pairs");
  assert_int_equal(cJSON_GetArraySize(improved), 1);
  assert_int_equal(json_integer(improved->child, "id", 0), 2);
  assert_int_equal(cJSON_GetArraySize(pairs), 1);
  assert_int_equal(json_integer(pairs->child, "chosen_id", 0), 6);
  assert_int_equal(json_integer(pairs->child, "rejected_id", 0), 4);
}

TEST(it_overwrites_only_its_own_files) {
  const char *run = run_of_format_1(), *out = new_path("new/steps.jsonl");
  output_of(RUN(EXPORT(run), "--out", out, "--steps", "pairs"), 0);
  output_of(RUN(EXPORT(run), "--out", out), 0);
  assert_int_equal(cJSON_GetArraySize(parse_json_lines(test_read(out))), 4);
  const char *edited = text_format(test_arena, "%s{\"mine\": 1}\n", test_read(out));
  test_write(path_folder(test_arena, out), "steps.jsonl", edited);
  assert_contains(log_of(RUN(EXPORT(run), "--out", out), 2), "not as an export left it");
  assert_string_equal(test_read(out), edited);
  const char *thesis = test_write(test_folder(), "thesis.tex", "years of work");
  assert_contains(log_of(RUN(EXPORT(run), "--out", thesis), 2), "not as an export left it");
  assert_string_equal(test_read(thesis), "years of work");
  assert_contains(log_of(RUN(EXPORT(run), "--out", "/dev/full"), 3), "No space left");
  assert_contains(log_of(RUN(EXPORT(test_folder())), 2), "no run and no batch");
  assert_contains(log_of(RUN(EXPORT(run), "2"), 2), "no ID");
}

TEST(a_batch_earns_the_rewards_that_the_server_gives) {
  ModelServer *server = model_server_start(test_arena);
  model_server_add(server, reply_with(KERNEL("good")));
  const char *batch = new_path("batch");
  output_of(RUN("batch", PROBLEMS, "--out", batch, "--device", "sim", WITH_MODEL(server),
                "--samples", "1"),
            1);
  const cJSON *steps = exported(batch, "all"), *step = row_with(steps, "problem", "affine");
  assert_near(json_number(row_with(steps, "problem", "negate"), "reward", -1), 0, 0);
  const char *request = test_json("{'path':'tests/cmd/kernels/good.cu'}");
  const cJSON *answer = json_of(RUN_WITH((Setting){.in = input_of(str_of(request))}, "eval",
                                         "--serve", AFFINE, "--device", "sim"),
                                0);
  assert_near(json_number(step, "reward", 0), json_number(answer, "reward", -1), 1e-9);
  assert_string_equal(json_string(step, "feedback", ""), json_string(answer, "feedback", "?"));
  assert_contains(log_of(RUN(EXPORT(batch), "--steps", "pairs"), 0), "Wrote 0 examples");
}
