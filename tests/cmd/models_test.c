// Keys, refusals, cut-offs and the effort, as a user of `optimize` and `doctor` meets them.
#include "tests/cmd/program.h"

#define SEARCH(out)                                                                                \
  "optimize", AFFINE, "--out", out, "--device", "sim", "--no-seeds", "--jobs", "1", "--without",   \
      "tuning"

static ModelServer *server_with(ScriptedReply reply) {
  ModelServer *server = model_server_start(test_arena);
  model_server_add(server, reply);
  return server;
}

static const char *git_output(const char *folder, const char *script) {
  const char *const *words = WORDS("sh", "-c", script, "sh", folder);
  return output_of(process_finish(process_start((Setting){0}, words)), 0);
}

static const char *journal_of(const char *folder) {
  return git_output(folder, "git -C \"$1\" log --format=%b journal");
}

TEST(a_providers_variable_names_the_server_and_no_credential_is_shown_or_stored) {
  ScriptedReply echo = reply_with(KERNEL("good"));
  echo.text =
      text_format(test_arena, "secret-token secret-in-a-header secret-password\n%s", echo.text);
  ModelServer *server = server_with(echo);
  const char *out = new_path("run"), *address = model_server_url(server) + sizeof "http://" - 1;
  const char *const *words = WORDS(
      "env", text_format(test_arena, "ANTHROPIC_BASE_URL=http://me:secret-password@%s", address),
      "ANTHROPIC_AUTH_TOKEN=secret-token", "ANTHROPIC_CUSTOM_HEADERS=X-Gate: secret-in-a-header",
      program_path(), SEARCH(out), "--model", "anthropic/m", "--budget", "1", "--effort", "xhigh");
  Ending ending = process_finish(process_start((Setting){0}, words));
  assert_lacks(output_of(ending, 0), "secret-");
  assert_lacks(ending.log, "secret-");
  assert_contains(ending.log, "(from ANTHROPIC_BASE_URL), with the key in ANTHROPIC_AUTH_TOKEN");
  assert_contains(model_server_request(server, 0).headers, "X-Gate: secret-in-a-header\r\n");
  assert_contains(journal_of(out), "\"effort\":\"xhigh\"");
  const char *stored = git_output(
      out, "cat \"$1\"/*.*; git -C \"$1\" cat-file --batch-all-objects --batch | tr -d '\\000'");
  assert_contains(stored, "[key] [key] [key]");
  assert_lacks(stored, "secret-");
}

TEST(one_url_for_two_providers_gets_the_key_of_neither) {
  ModelServer *server = server_with((ScriptedReply){"who are you", .status = 401});
  const char *url = model_server_url(server);
  Setting setting = {.variable = "ANTHROPIC_API_KEY=secret-of-anthropic"};
  Ending ending = RUN_WITH(setting, "doctor", "--device", "sim", "--model", "own", "--base-url",
                           url, "--review", "anthropic/m");
  assert_contains(output_of(ending, 3), "ANTHROPIC_API_KEY");
  assert_int_equal(model_server_request_count(server), 2);
  for (size_t i = 0; i < 2; i++) assert_lacks(model_server_request(server, i).headers, "secret");
}

TEST(refusals_are_shown_and_stored_and_stop_the_run) {
  ModelServer *server = server_with((ScriptedReply){.refusal = "no kernels today"});
  const char *out = new_path("run");
  assert_contains(log_of(RUN(SEARCH(out), WITH_MODEL(server)), 3), "no kernels today");
  assert_int_equal(model_server_request_count(server), 3);
  assert_contains(output_of(RUN("show", out, "2"), 0), "the model refused: no kernels today");
  assert_contains(output_of(RUN("doctor", "--device", "sim", WITH_MODEL(server)), 3), "refused");
}

TEST(a_cut_off_raises_the_limit_and_a_few_stop_the_run) {
  ModelServer *server = server_with((ScriptedReply){.reasoning = "hmm", .cut_off = true});
  const char *log = log_of(RUN(SEARCH(new_path("run")), WITH_MODEL(server)), 3);
  assert_contains(log, "cut off at its limit of 128000 tokens");
  assert_int_equal(model_server_request_count(server), 3);
  assert_int_equal(json_integer(model_server_request(server, 0).body, "max_tokens", 0), 64000);
}
