// `optimize` and `show`, end to end, against a scripted model.
#include <signal.h>

#include "base/clock.h"
#include "base/file.h"
#include "tests/cmd/program.h"
#include "tests/cmd/terminal.h"

#define OPTIMIZE(out) "optimize", AFFINE, "--out", out, "--device", "sim", "--seed", "1"

static const char *read_in(const char *folder, const char *name) {
  return test_read(path_join(test_arena, folder, name));
}

TEST(with_no_model_it_tunes_the_seeds_and_says_so) {
  const char *out = new_path("run");
  Ending ending = RUN(OPTIMIZE(out));
  const char *summary = output_of(ending, 0);
  assert_contains(ending.log, "--model");
  assert_lacks(ending.log, "\033");
  assert_contains(summary, path_join(test_arena, out, "best.cu"));
  assert_contains(summary, "modelled on sim:h100");
  assert_contains(summary, "of the speed of light");
  assert_contains(summary, "from the seed blocks.cu, tuned");
  assert_contains(read_in(out, "best.cu"), "BLOCKS = 4");
  assert_contains(read_in(out, "report.html"), "modelled by the simulator");

  const cJSON *run = json_of(RUN("show", out, "--json"), 0);
  assert_string_equal(json_string(run, "problem", ""), "affine");
  assert_int_equal(json_integer(run, "candidates", -1), 0);
  assert_true(json_number(json_get(run, "best"), "speedup", 0) > 1);
  assert_string_equal(output_of(RUN("show", out, "best", "--part", "source"), 0),
                      read_in(out, "best.cu"));
  assert_contains(log_of(RUN("show", out, "99"), 2), "no candidate `99`");
}

static void search_with_every_kind_of_kernel(Setting setting, const char *device,
                                             const char *timing) {
  static const char *const script[] = {KERNEL("uncompilable"), KERNEL("wrong"),   KERNEL("staged"),
                                       KERNEL("faulting"),     KERNEL("endless"), KERNEL("good")};
  static const char *const rejections[] = {"compile_error", "wrong", "fault", "timeout"};
  ModelServer *server = model_server_start(test_arena);
  for (size_t i = 0; i < COUNT(script); i++) model_server_add(server, reply_with(script[i]));
  const char *out = new_path("run");
  Ending ending = RUN_WITH(setting, OPTIMIZE(out), WITH_MODEL(server), "--budget", "6", "--jobs",
                           "1", "--device", device);
  assert_contains(output_of(ending, 0), "from the model scripted");

  const cJSON *run = json_of(RUN("show", out, "--json"), 0), *verdicts = json_get(run, "verdicts");
  assert_int_equal(json_integer(run, "candidates", 0), COUNT(script));
  assert_int_equal(json_integer(verdicts, "ok", 0), 2);
  for (size_t i = 0; i < COUNT(rejections); i++)
    assert_int_equal(json_integer(verdicts, rejections[i], 0), 1);
  assert_true(json_integer(run, "cells", 0) >= 2);
  assert_string_equal(json_string(json_get(run, "best"), "timing", ""), timing);
  assert_contains(read_in(out, "best.cu"), "void flat");
  assert_contains(model_server_request(server, 1).prompt, "\"no_such_name\" is undefined");
}

TEST(every_kind_of_kernel_gets_its_verdict_on_the_simulator) {
  search_with_every_kind_of_kernel((Setting){0}, "sim", "modelled");
}

TEST(every_kind_of_kernel_gets_its_verdict_on_cuda) {
  search_with_every_kind_of_kernel((Setting){.stand_ins = true}, "cuda", "measured");
}

TEST(ctrl_c_stops_at_once_and_the_same_command_resumes) {
  ModelServer *server = model_server_start(test_arena);
  model_server_add(server, reply_with(KERNEL("staged")));
  model_server_add(server, (ScriptedReply){.text = "too late", .delay = 60});
  model_server_add(server, reply_with(KERNEL("good")));
  const char *out = new_path("run");
  const char *const *command = WORDS(program_path(), OPTIMIZE(out), WITH_MODEL(server), "--budget",
                                     "2", "--jobs", "1", "--no-seeds");
  Process process = process_start((Setting){0}, command);
  wait_for_requests(server, 2);
  assert_contains(log_of(process_wait(process_start((Setting){0}, command)), 2), out);
  assert_contains(output_of(process_wait(START((Setting){0}, "report", out)), 0), "void staged");
  double start = clock_now();
  kill(-process.pid, SIGINT);
  assert_contains(log_of(process_finish(process), 130), "resumes");
  assert_true(clock_now() - start < 2);
  assert_contains(read_in(out, "report.html"), "not finished");

  Ending ending = process_finish(process_start((Setting){0}, command));
  assert_contains(output_of(ending, 0), "2 replies: 2 ok");
  assert_contains(ending.log, "Resuming");
  assert_int_equal(model_server_request_count(server), 3);
}

TEST(a_refused_key_is_status_3_with_the_reason) {
  ModelServer *server = model_server_start(test_arena);
  model_server_add(server, (ScriptedReply){.status = 401, .text = "no such \033[2Jkey"});
  const char *log = log_of(RUN(OPTIMIZE(new_path("run")), WITH_MODEL(server), "--no-seeds"), 3);
  assert_contains(log, "no such ");
  assert_lacks(log, "\033");
}

// Each try costs over a cent.
TEST(the_cost_limit_holds_against_streams_that_keep_breaking) {
  ModelServer *server = model_server_start(test_arena);
  const char *text = text_format(test_arena, "%06000d", 0), *out = new_path("run");
  model_server_add(server, (ScriptedReply){text, .broken = true});
  const cJSON *run = json_of(RUN(OPTIMIZE(out), WITH_MODEL(server), "--no-seeds", "--jobs", "1",
                                 "--max-tokens", "1024", "--max-cost", "0.03", "--json"),
                             0);
  assert_string_equal(json_string(run, "stop", ""), "cost");
  assert_int_equal(model_server_request_count(server), 2);
  assert_near(json_number(run, "dollars", 0), 0.025, 0.005);
  assert_int_equal(json_integer(run, "replies", -1), 0);
}

TEST(a_dry_run_asks_nobody_and_writes_nothing) {
  ModelServer *server = model_server_start(test_arena);
  const char *out = new_path("run");
  Ending ending =
      RUN(OPTIMIZE(out), WITH_MODEL(server), "--dry-run", "--no-seeds", "--hint", "Try float4.");
  assert_contains(output_of(ending, 0), "Try float4.");
  assert_contains(ending.out, "Likely cost: $");
  assert_int_equal(model_server_request_count(server), 0);
  assert_false(file_exists(out));
}

TEST(a_terminal_gets_a_live_display_that_is_gone_at_the_end) {
  Terminal terminal = terminal_open(40, 10);
  Process process = START(((Setting){.log = terminal.device, .variable = "NO_COLOR=1"}),
                          OPTIMIZE(new_path("run")), "--without", "tuning");
  const char *shown = terminal_read_until_exit(terminal, process.pid);
  assert_lacks(output_of(process_finish(process), 0), "\033");
  assert_contains(shown, "of 64 cells");
  assert_lacks(shown, "\033[0m");
  assert_true(text_ends_with(shown, "\r\033[K\033[J\n"));
}

TEST(an_unverified_kernel_is_shown_apart_until_a_resume_verifies_it) {
  const char *run = new_path("run");
#define ONE_TRIAL "optimize", AFFINE, "--device", "sim", "--trials", "1", "--out", run, "--json"
  const cJSON *result = json_of(RUN(ONE_TRIAL, "--verify-time", "0.000001"), 1);
  assert_true(cJSON_IsNull(json_get(result, "best")));
  assert_true(json_number(json_get(result, "unverified"), "estimated_us", 0) > 0);
  assert_false(file_exists(path_join(test_arena, run, "best.cu")));
  assert_contains(output_of(RUN("show", run), 0), "is unverified, so it does not count");
  result = json_of(RUN(ONE_TRIAL), 0);
  assert_string_equal(json_string(json_get(result, "best"), "verdict", ""), "ok");
}
