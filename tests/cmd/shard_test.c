// `batch --shard`, and `report` on its shards. tests/slurm runs them as a job array.
#include <signal.h>

#include "base/file.h"
#include "search/batch/shards.h"
#include "tests/cmd/program.h"

#define SHARD(which, out) "batch", PROBLEMS, "--shard", which, "--out", out, "--device", "sim"

static const cJSON *only_entry(const cJSON *report) {
  assert_int_equal(cJSON_GetArraySize(json_get(report, "ranking")), 1);
  assert_int_equal(cJSON_GetArraySize(json_get(report, "results")), 2);
  return json_get(report, "ranking")->child;
}

TEST(the_parts_of_a_total_add_up_and_follow_the_problems) {
  for (int count = 1; count < 10; count++) {
    for (size_t problems = 1; problems < 20; problems++) {
      int64_t sum = 0;
      for (int number = 1; number <= count; number++) {
        Shard shard = {number, count};
        int64_t own = (int64_t)(problems + (size_t)(count - number)) / count;
        assert_int_equal(shard_part(shard, problems, 64 * (int64_t)problems), 64 * own);
        sum += shard_part(shard, problems, 101);
      }
      assert_int_equal(sum, 101);
    }
  }
}

TEST(a_shard_is_counted_from_1) {
  static const char *const bad[] = {"0/2", "3/2",  "1/0",   "1",     "1/",
                                    "/2",  "-1/2", "1/2/3", "1.0/2", "1/99999999999999999999"};
  Shard shard;
  for (size_t i = 0; i < COUNT(bad); i++)
    assert_fails(shard_parse(&shard, bad[i], &test_error), "I from 1 to N");
}

TEST(shards_in_folders_of_their_own_are_one_entry) {
  const char *first = new_path("first"), *second = new_path("second"), *other = new_path("other");
  output_of(RUN(SHARD("2/2", second)), 0);
  assert_false(file_exists(path_join(test_arena, second, "affine")));
  const cJSON *report = json_of(RUN("report", second, "--json"), 0);
  assert_near(json_number(only_entry(report), "solved", 0), 0.5, 0);
  assert_string_equal(json_string(only_entry(report), "note", ""), "shard 1/2 is missing");
  row_with(json_get(report, "results"), "note", "shard 1/2 is missing");
  assert_contains(output_of(RUN("report", second), 0), "is missing. What has no kernel yet");

  // The order of the names does not matter.
  output_of(RUN("batch", (PROBLEMS "/negate"), AFFINE, "--shard", "1/2", "--out", first, "--device",
                "sim", "--trials", "1"),
            0);
  report = json_of(RUN("report", second, first, "--json"), 0);
  assert_near(json_number(only_entry(report), "solved", 0), 1, 0);
  assert_string_equal(json_string(only_entry(report), "note", NULL), "");

  // It has no problem to run.
  output_of(RUN(SHARD("3/3", other)), 0);
  assert_contains(log_of(RUN("report", second, other), 2), "with --shard I/2 and no model, but");
  report = json_of(RUN("report", first, other, second, "--json"), 0);
  assert_int_equal(cJSON_GetArraySize(json_get(report, "ranking")), 2);
}

TEST(a_folder_takes_only_shards_that_match) {
  const char *out = new_path("batch");
  test_write(out, "batch.1-of-3.json.77.partial", "");
  test_write(out, "lost+found/file", "");
  output_of(RUN(SHARD("3/3", out)), 0);
  assert_contains(log_of(RUN(SHARD("1/2", out)), 2), "cannot go on with --shard I/2");
  assert_contains(log_of(RUN(SHARD("1/3", out), "--device", "sim:a100"), 2), "A100");
  assert_contains(log_of(RUN("batch", PROBLEMS, "--out", out, "--device", "sim"), 2), "as a whole");
  assert_contains(
      log_of(RUN("batch", AFFINE, "--shard", "1/3", "--out", out, "--device", "sim"), 2),
      "on a set without `negate`");
  test_write(out, "batch.2-of-3.json", test_read(path_join(test_arena, out, "batch.3-of-3.json")));
  assert_contains(log_of(RUN("report", out), 2), "do not fit its name");
}

TEST(shards_share_a_folder_and_a_budget) {
  ModelServer *server = model_server_start(test_arena);
  model_server_add(server, (ScriptedReply){.text = "No.", .delay = 100});
  model_server_add(server, (ScriptedReply){.text = "No."});
  const char *out = new_path("batch");
#define ASKING WITH_MODEL(server), "--jobs", "1", "--total-budget", "5", "--json"
  Process first = START((Setting){0}, SHARD("1/2", out), ASKING);
  wait_for_requests(server, 1);
  assert_contains(log_of(process_wait(START((Setting){0}, SHARD("1/2", out), ASKING)), 2),
                  "running this shard");
  Ending second = process_wait(START((Setting){0}, SHARD("2/2", out), ASKING));
  assert_contains(second.log, "Shard 2/2 has 1 of the 2 problems, 3 replies.");
  assert_string_equal(json_string(only_entry(json_of(second, 0)), "note", ""),
                      "shard 1/2 is unfinished");
  kill(first.pid, SIGTERM);
  output_of(process_finish(first), 130);

  const cJSON *entry = only_entry(json_of(RUN(SHARD("1/2", out), ASKING), 0));
  assert_string_equal(json_string(entry, "note", NULL), "");
  assert_true(json_number(entry, "tokens", 0) >
              5 * 1100); // the request that was cut off counts too
  assert_int_equal(model_server_request_count(server), 5 + 1);
}
