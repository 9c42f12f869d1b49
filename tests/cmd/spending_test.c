// --max-cost and --total-cost hold however a run ends, and across its restarts.
#include <signal.h>
#include <sys/wait.h>

#include "base/file.h"
#include "tests/cmd/program.h"

// A request sets aside 10 cents for its reply, and nothing for its prompt.
#define PRICED(server)                                                                             \
  "--model", "scripted", "--base-url", model_server_url(server), "--price", "0,100",               \
      "--max-tokens", "1000", "--device", "sim", "--jobs", "1", "--json"

static ModelServer *server_with(ScriptedReply reply) {
  ModelServer *server = model_server_start(test_arena);
  model_server_add(server, reply);
  return server;
}

static double dollars_of(const char *folder) {
  return json_number(json_of(RUN("show", folder, "--json"), 0), "dollars", -1);
}

static void end_at_request(const char *const *command, ModelServer *server, size_t count,
                           int signal) {
  Process process = process_start((Setting){0}, command);
  wait_for_requests(server, count);
  kill(-process.pid, signal);
  if (signal == SIGKILL)
    assert_int_equal(waitpid(process.pid, NULL, 0), process.pid);
  else
    log_of(process_wait(process), 130);
}

TEST(ctrl_c_and_kills_are_charged_and_restarts_keep_the_limit) {
  ModelServer *server = server_with((ScriptedReply){.delay = 60});
  const char *out = new_path("run");
  const char *const *command = WORDS(program_path(), "optimize", AFFINE, "--no-seeds", "--out", out,
                                     PRICED(server), "--max-cost", "0.22");
  end_at_request(command, server, 1, SIGKILL);
  assert_near(dollars_of(out), 0.1, 1e-9);
  end_at_request(command, server, 2, SIGINT);
  const cJSON *run = json_of(process_wait(process_start((Setting){0}, command)), 0);
  assert_string_equal(json_string(run, "stop", ""), "cost");
  assert_near(json_number(run, "dollars", 0), 0.2, 1e-9);
  assert_int_equal(model_server_request_count(server), 2);
}

// The first start judges the baseline, so that the second sends its request at once.
TEST(a_request_that_the_time_limit_cuts_off_is_charged) {
  ModelServer *server = server_with((ScriptedReply){.delay = 60});
  const char *out = new_path("run");
  end_at_request(
      WORDS(program_path(), "optimize", AFFINE, "--no-seeds", "--out", out, PRICED(server)), server,
      1, SIGINT);
  const cJSON *run = json_of(
      RUN("optimize", AFFINE, "--no-seeds", "--out", out, PRICED(server), "--max-time", "1"), 0);
  assert_string_equal(json_string(run, "stop", ""), "time");
  assert_int_equal(model_server_request_count(server), 2);
  assert_near(dollars_of(out), 0.2, 1e-9);
}

TEST(a_batch_counts_what_a_killed_run_had_set_aside_once) {
  ModelServer *server = server_with((ScriptedReply){.delay = 60});
  const char *out = new_path("batch");
  const char *const *command =
      WORDS(program_path(), "batch", AFFINE, "--out", out, PRICED(server), "--total-cost", "0.22");
  for (size_t start = 1; start <= 2; start++) end_at_request(command, server, start, SIGKILL);
  output_of(process_wait(process_start((Setting){0}, command)), 0);
  assert_int_equal(model_server_request_count(server), 2);
  assert_near(dollars_of(path_join(test_arena, out, "affine")), 0.2, 1e-9);
}

TEST(a_silent_server_is_charged_what_was_set_aside) {
  ModelServer *server = server_with((ScriptedReply){.delay = 60});
  const cJSON *run = json_of(RUN("optimize", AFFINE, "--no-seeds", "--out", new_path("run"),
                                 PRICED(server), "--max-cost", "0.12", "--model-timeout", "0.2"),
                             0);
  assert_string_equal(json_string(run, "stop", ""), "cost");
  assert_near(json_number(run, "dollars", 0), 0.1, 1e-9);
}
