// `batch` and `report`, end to end.
#include <unistd.h>

#include "base/file.h"
#include "tests/cmd/program.h"

#define BATCH(out) "--out", out, "--device", "sim", "--json"

static double figure(const cJSON *report, const char *entry, const char *key) {
  return json_number(row_with(json_get(report, "ranking"), "entry", entry), key, -1);
}

static const char *note_on(const cJSON *report, const char *problem) {
  return json_string(row_with(json_get(report, "results"), "problem", problem), "note", NULL);
}

TEST(a_broken_problem_is_counted_and_stops_no_other) {
  const char *broken = new_path("broken"), *out = new_path("batch");
  test_write(broken, "problem.json", "{");
  Ending ending = RUN("batch", broken, PROBLEMS, BATCH(out));
  const cJSON *report = json_of(ending, 2);
  assert_contains(ending.log, "1 of 3 problems failed: broken");
  assert_near(figure(report, out, "solved"), 2.0 / 3, 1e-9);
  assert_contains(note_on(report, "broken"), "problem.json:1");
  assert_contains(test_read(path_join(test_arena, out, "leaderboard.html")), "negate");
  assert_contains(test_read(path_join(test_arena, out, "affine/report.html")), "blocks.cu");

  report = json_of(RUN("batch", PROBLEMS, BATCH(out)), 0);
  assert_near(figure(report, out, "solved"), 2.0 / 3, 1e-9);
  assert_contains(log_of(RUN("batch", PROBLEMS, BATCH(out), "--device", "sim:a100"), 2),
                  "cannot go on");
}

TEST(a_model_that_sends_no_kernel_scores_zero_and_sees_no_seed) {
  ModelServer *server = model_server_start(test_arena);
  model_server_add(server, (ScriptedReply){.text = "As a language model, I would rather not."});
  const char *out = new_path("batch");
  const cJSON *report = json_of(RUN("batch", PROBLEMS, BATCH(out), WITH_MODEL(server), "--budget",
                                    "2", "--total-budget", "3"),
                                0);
  assert_near(figure(report, out, "solved"), 0, 0);
  assert_near(figure(report, out, "sol_score"), 0, 0);
  assert_near(figure(report, out, "tokens"), 3 * 1100, 0);
  for (size_t i = 0; i < 3; i++)
    assert_lacks(model_server_request(server, i).prompt, "BLOCKS = 2, 4");

  // The total counts from the batch's very start.
  json_of(RUN("batch", PROBLEMS, BATCH(out), WITH_MODEL(server), "--budget", "9", "--total-budget",
              "4"),
          0);
  assert_int_equal(model_server_request_count(server), 4);
}

TEST(samples_and_imported_kernels_meet_on_one_leaderboard) {
  ModelServer *server = model_server_start(test_arena);
  model_server_add(server, reply_with(KERNEL("staged")));
  model_server_add(server, reply_with(KERNEL("wrong")));
  const char *sampled = new_path("sampled"), *imported = new_path("imported"),
             *mine = test_folder();
  const cJSON *report =
      json_of(RUN("batch", AFFINE, BATCH(sampled), WITH_MODEL(server), "--samples", "4"), 0);
  const cJSON *passes = json_get(report, "pass_at_k");
  assert_near(json_number(cJSON_GetArrayItem(passes, 0), "pass_at_k", -1), 0.25, 1e-9);
  assert_near(json_number(cJSON_GetArrayItem(passes, 1), "pass_at_k", -1), 1, 0);

  test_write(mine, "affine.cu", test_read(KERNEL("good")));
  test_write(mine, "negate/attempt.cu", test_read(KERNEL("wrong")));
  report = json_of(RUN("batch", PROBLEMS, BATCH(imported), "--kernels", mine), 1);
  assert_string_equal(note_on(report, "negate"), "no kernel accepted");

  report = json_of(RUN("report", sampled, imported, "--format", "json"), 0);
  assert_near(json_number(report, "boards", 0), 1, 0);
  assert_near(figure(report, imported, "rank"), 1, 0);
  assert_near(figure(report, sampled, "solved"), 0.5, 0);

  const char *csv = new_path("new/ranking.csv");
  output_of(RUN("report", sampled, imported, "--out", csv, "--table", "ranking"), 0);
  assert_contains(test_read(csv), ",modelled,withheld,2,");
  assert_contains(output_of(RUN("report", path_join(test_arena, sampled, "affine")), 0),
                  "```cuda\n// Right, slower");
}

TEST(a_folder_with_something_else_in_it_is_left_alone) {
  static const char *const others[] = {"thesis.tex", ".bashrc", "batch.json"};
  for (size_t i = 0; i < COUNT(others); i++) {
    const char *folder = test_folder(), *file = test_write(folder, others[i], "{}");
    assert_contains(log_of(RUN("batch", PROBLEMS, BATCH(folder), "--shard", "1/2"), 2), folder);
    assert_string_equal(test_read(file), "{}");
    assert_int_equal(unlink(file) + rmdir(folder), 0);
  }
}

TEST(a_replaced_or_removed_kernel_leaves_no_result) {
  const char *out = new_path("batch"), *mine = test_folder();
#define JUDGE_MINE RUN("batch", AFFINE, BATCH(out), "--kernels", mine)
  const char *file = test_write(mine, "affine.cu", test_read(KERNEL("good")));
  assert_near(figure(json_of(JUDGE_MINE, 0), out, "solved"), 1, 0);
  test_write(mine, "affine.cu", test_read(KERNEL("wrong")));
  test_write(out, "leaderboard.html", "my notes");
  Ending ending = JUDGE_MINE;
  const cJSON *result = json_get(json_of(ending, 1), "results")->child;
  assert_near(json_number(result, "solved", -1), 0, 0);
  assert_near(json_number(result, "kernels", -1), 1, 0);
  assert_false(file_exists(path_join(test_arena, out, "affine/best.cu")));
  assert_contains(ending.log, "leaderboard.edited.html");
  assert_string_equal(test_read(path_join(test_arena, out, "leaderboard.edited.html")), "my notes");

  test_write(mine, "affine.cu", test_read(KERNEL("good")));
  ending = JUDGE_MINE;
  assert_near(figure(json_of(ending, 0), out, "solved"), 1, 0);
  assert_lacks(ending.log, "edited");
  assert_int_equal(unlink(file), 0);
  assert_near(figure(json_of(JUDGE_MINE, 1), out, "solved"), 0, 0);
}
