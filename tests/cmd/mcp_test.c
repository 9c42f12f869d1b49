// `mcp`: the protocol, and the tools. tests/mcp does the same with the official client.
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "cmd/mcp.h"
#include "tests/cmd/program.h"

#define SERVER "mcp", "--device", "sim", "--runners", "1"
#define REQUEST(id, method, params)                                                                \
  "{'jsonrpc':'2.0','id':'" id "','method':'" method "','params':{" params "}}\n"
#define HELLO(version) REQUEST("hello", "initialize", "'protocolVersion':'" version "'")
#define CALL(id, tool, arguments)                                                                  \
  REQUEST(id, "tools/call", "'name':'" tool "','arguments':{" arguments "}")
#define ON_AFFINE(kernel) "'problem':'" AFFINE "','path':'tests/cmd/" kernel ".cu'"
#define TUNABLE ON_AFFINE("problems/affine/seeds/blocks")
#define CANCEL(id)                                                                                 \
  "{'jsonrpc':'2.0','method':'notifications/cancelled','params':{'requestId':'" id "'}}\n"
#define NAMING(version)                                                                            \
  "'_meta':{'io.modelcontextprotocol/protocolVersion':'" version "',"                              \
  "'io.modelcontextprotocol/clientCapabilities':{}}"

static const char *transcript(const char *lines) {
  return output_of(
      RUN_WITH((Setting){.in = input_of(str_of(test_json(lines)))}, SERVER, "--allow-path", "/"),
      0);
}

static const cJSON *talk(const char *const *messages) {
  Buffer lines = {.arena = test_arena};
  for (; *messages; messages++) buffer_puts(&lines, *messages);
  return parse_json_lines(transcript(buffer_text(&lines)));
}
#define TALK(...) talk(WORDS(__VA_ARGS__))

static const cJSON *result_of(const cJSON *answers, const char *id) {
  const cJSON *answer = row_with(answers, "id", id);
  assert_string_equal(json_string(answer, "jsonrpc", ""), "2.0");
  if (!json_get(answer, "result")) FAIL_TEST("%s", json_print(test_arena, answer));
  return json_get(answer, "result");
}

static int64_t code_of(const cJSON *answer) {
  return json_integer(json_get(answer, "error"), "code", 0);
}

static const char *text_of(const cJSON *answers, const char *id, bool is_error) {
  const cJSON *result = result_of(answers, id);
  const char *text = json_string(json_get(result, "content")->child, "text", "");
  if (json_is_true(result, "isError") != is_error) FAIL_TEST("%s gave: %s", id, text);
  return text;
}

static const cJSON *object_of(const cJSON *answers, const char *id) {
  const char *text = text_of(answers, id, false);
  const cJSON *object = json_get(result_of(answers, id), "structuredContent");
  assert_string_equal(json_print(test_arena, object), text);
  return object;
}

TEST(the_handshake_agrees_on_a_version) {
  const cJSON *answers = TALK(REQUEST("early", "tools/list", ""), REQUEST("ping", "ping", ""),
                              REQUEST("bare", "initialize", ""), HELLO("1999-01-01"));
  assert_int_equal(code_of(row_with(answers, "id", "early")), RPC_INVALID_PARAMS);
  assert_int_equal(code_of(row_with(answers, "id", "bare")), RPC_INVALID_PARAMS);
  assert_string_equal(json_print(test_arena, result_of(answers, "ping")), "{}");
  const cJSON *hello = result_of(answers, "hello");
  assert_string_equal(json_string(hello, "protocolVersion", ""), "2025-11-25");
  assert_non_null(json_get(json_get(hello, "capabilities"), "tools"));
  assert_contains(json_string(hello, "instructions", ""), "modelled");

  answers = TALK(HELLO("2024-11-05"), CALL("list", "list_problems", ""));
  assert_string_equal(json_string(result_of(answers, "hello"), "protocolVersion", ""),
                      "2024-11-05");
  assert_contains(text_of(answers, "list", false), "\"problem\":\"softmax\"");
  assert_null(json_get(result_of(answers, "list"), "structuredContent"));
}

TEST(a_request_that_names_its_version_needs_no_handshake) {
  const cJSON *answers =
      TALK(REQUEST("discover", "server/discover", NAMING("2026-07-28")),
           REQUEST("list", "tools/list", NAMING("2026-07-28")),
           REQUEST("future", "tools/list", NAMING("2099-01-01")),
           REQUEST("half", "tools/list",
                   "'_meta':{'io.modelcontextprotocol/protocolVersion':'2026-07-28'}"));
  const cJSON *offer = result_of(answers, "discover"), *list = result_of(answers, "list");
  assert_string_equal(json_get(offer, "supportedVersions")->child->valuestring, "2026-07-28");
  assert_string_equal(json_string(list, "resultType", ""), "complete");
  assert_true(json_integer(list, "ttlMs", 0) > 0);
  int count = 0;
  for (; mcp_tools[count].name; count++)
    assert_non_null(
        json_get(row_with(json_get(list, "tools"), "name", mcp_tools[count].name), "inputSchema"));
  assert_int_equal(cJSON_GetArraySize(json_get(list, "tools")), count);
  const cJSON *future = row_with(answers, "id", "future");
  assert_int_equal(code_of(future), -32022);
  assert_contains(json_print(test_arena, future), "\"supported\":[\"2026-07-28\"");
  assert_int_equal(code_of(row_with(answers, "id", "half")), RPC_INVALID_PARAMS);
}

TEST(a_bad_message_gets_its_error_and_the_server_goes_on) {
  static const struct {
    const char *line;
    int code; // 0 for no answer
  } cases[] = {
      {"\xFF\xFE not JSON\n", RPC_PARSE_ERROR},
      {"{'jsonrpc':'2.0','id':1,\n", RPC_PARSE_ERROR},
      {"7\n", RPC_INVALID_REQUEST},
      {"[{'jsonrpc':'2.0','id':1,'method':'ping'}]\n", RPC_INVALID_REQUEST},
      {"{'id':1,'method':'ping'}\n", RPC_INVALID_REQUEST},
      {"{'jsonrpc':'2.0','id':null,'method':'ping'}\n", RPC_INVALID_REQUEST},
      {"{'jsonrpc':'2.0','id':1,'method':7}\n", RPC_INVALID_REQUEST},
      {"{'jsonrpc':'2.0','id':1,'method':'ping','params':[]}\n", RPC_INVALID_PARAMS},
      {"{'jsonrpc':'2.0','method':'notifications/unheard_of'}\n", 0},
      {"{'jsonrpc':'2.0','method':'notifications/cancelled'}\n", 0},
      {"{'jsonrpc':'2.0','id':1,'result':{}}\n", 0},
      {CANCEL("nothing"), 0},
      {HELLO("2025-06-18") REQUEST("1", "resources/list", ""), RPC_NO_SUCH_METHOD},
      {CALL("1", "format_disk", ""), RPC_INVALID_PARAMS},
      {REQUEST("1", "tools/call", "'name':'read_run','arguments':3"), RPC_INVALID_PARAMS},
      {REQUEST("1", "tools/list", "'cursor':'2'"), RPC_INVALID_PARAMS},
  };
  Buffer lines = {.arena = test_arena};
  for (size_t i = 0; i < COUNT(cases); i++) buffer_puts(&lines, cases[i].line);
  buffer_puts(&lines, "{'jsonrpc':'2.0','id':9007199254740993,'method':'ping'}");
  const char *text = transcript(buffer_text(&lines));
  const cJSON *answer = parse_json_lines(text)->child;
  for (size_t i = 0; i < COUNT(cases); i++) {
    if (!cases[i].code) continue;
    if (json_get(answer, "result")) answer = answer->next;
    assert_int_equal(code_of(answer), cases[i].code);
    answer = answer->next;
  }
  assert_null(answer->next);
  assert_contains(text, "\"id\":9007199254740993}");
}

TEST(the_revision_that_has_batches_gets_them_answered_together) {
  const cJSON *answers =
      TALK(HELLO("2025-03-26"),
           "[{'jsonrpc':'2.0','id':'judge','method':'tools/call','params':{'name':'judge_kernel',"
           "'arguments':{" ON_AFFINE("kernels/good") "}}},{'jsonrpc':'2.0','method':'any'},"
                                                     "{'jsonrpc':'2.0','id':'ping','method':'ping'}"
                                                     "]\n[{'jsonrpc':'2.0','method':'any'}]\n");
  assert_int_equal(cJSON_GetArraySize(answers), 2);
  assert_int_equal(cJSON_GetArraySize(answers->child->next), 2);
  assert_contains(text_of(answers->child->next, "judge", false), "It is right");
}

TEST(a_mistake_in_the_arguments_is_told_to_the_model) {
  const cJSON *answers =
      TALK(HELLO("2025-11-25"), CALL("name", "read_problem", "'problem':'sofmax'"),
           CALL("field", "judge_kernel", "'problem':'relu','sourse':''"),
           CALL("missing", "judge_kernel", "'source':'','path':null"),
           CALL("both", "judge_kernel", ON_AFFINE("kernels/good") ",'source':''"),
           CALL("range", "tune_kernel", TUNABLE ",'trials':0"),
           CALL("stdin", "judge_kernel", "'problem':'relu','path':'/dev/zero'"),
           CALL("run", "read_run", "'run':'" AFFINE "'"));
  assert_contains(text_of(answers, "name", true), "did you mean `softmax`");
  assert_contains(text_of(answers, "field", true), "did you mean `source`");
  assert_contains(text_of(answers, "missing", true), "`problem` is missing");
  assert_contains(text_of(answers, "both", true), "only one of: source, path");
  assert_contains(text_of(answers, "range", true), "from 1 to 512");
  assert_contains(text_of(answers, "stdin", true), "not a plain file");
  assert_contains(text_of(answers, "run", true), "no kernelite run");
}

TEST(an_agent_reads_a_problem_and_has_kernels_judged) {
  const cJSON *answers = TALK(
      HELLO("2025-11-25"), CALL("list", "list_problems", "'set':'" PROBLEMS "'"),
      CALL("read", "read_problem", "'problem':'" AFFINE "'"),
      CALL("wrong", "judge_kernel", ON_AFFINE("kernels/wrong")),
      CALL("source", "judge_kernel", "'problem':'" AFFINE "','source':'// @launch k<<<1, 1>>>()'"),
      CALL("profile", "profile_kernel", ON_AFFINE("kernels/good")), REQUEST("ping", "ping", ""));
  assert_int_equal(cJSON_GetArraySize(json_get(object_of(answers, "list"), "problems")), 2);
  row_with(json_get(object_of(answers, "list"), "problems"), "problem", AFFINE);
  const char *problem = text_of(answers, "read", false);
  assert_contains(problem, "y[i] = 2 * x[i] + 1.");
  assert_contains(problem, "`@launch name");
  assert_contains(problem, "132 SMs");
  assert_lacks(problem, "BLOCKS = 2, 4");
  assert_string_equal(json_string(object_of(answers, "wrong"), "verdict", ""), "wrong");
  assert_contains(json_string(object_of(answers, "wrong"), "feedback", ""), "y[0]: got");
  assert_contains(json_string(object_of(answers, "source"), "feedback", ""), "kernel.cu:1");
  const cJSON *profile = object_of(answers, "profile");
  assert_true(json_number(profile, "speedup", 0) > 1);
  assert_non_null(json_get(json_get(profile, "workloads")->child, "roofline"));
  assert_non_null(json_get(json_get(profile, "workloads")->child, "counters"));
  // The ping did not wait for the judge.
  assert_string_equal(json_string(cJSON_GetArrayItem(answers, 3), "id", ""), "ping");
}

TEST(tuning_tells_its_progress_and_can_be_cancelled) {
  const cJSON *answers =
      TALK(HELLO("2025-11-25"), CALL("dropped", "tune_kernel", TUNABLE),
           CALL("endless", "judge_kernel", ON_AFFINE("kernels/endless")),
           REQUEST("tune", "tools/call",
                   "'name':'tune_kernel','arguments':{" TUNABLE "},'_meta':{'progressToken':7}"),
           CANCEL("endless"), CANCEL("dropped"));
  const cJSON *tuned = object_of(answers, "tune"), *answer = answers->child->next;
  assert_true(json_is_true(tuned, "improved"));
  assert_contains(json_string(tuned, "source", ""), "BLOCKS = 4, 2");
  int64_t progress = 0;
  for (; answer->next; answer = answer->next) {
    const cJSON *params = json_get(answer, "params");
    assert_string_equal(json_string(answer, "method", ""), "notifications/progress");
    assert_int_equal(json_integer(params, "progressToken", 0), 7);
    assert_true(json_integer(params, "progress", 0) > progress);
    progress = json_integer(params, "progress", 0);
  }
  assert_int_equal(progress, 2);
}

static const char *read_run(const char *id, const char *run, const char *candidate) {
  return text_format(test_arena, CALL("%s", "read_run", "'run':'%s','candidate':%s"), id, run,
                     candidate);
}

TEST(a_run_is_read_without_its_seed) {
  const char *run = run_of_format_1();
  const cJSON *answers =
      TALK(HELLO("2025-11-25"), read_run("run", run, "null"), read_run("best", run, "'best'"),
           read_run("fourth", run, "4"), read_run("none", run, "99"));
  assert_int_equal(cJSON_GetArraySize(json_get(object_of(answers, "run"), "elites")), 2);
  assert_lacks(text_of(answers, "run", false), "\"seed\":");
  assert_contains(json_string(object_of(answers, "best"), "source", ""), "@launch flat");
  assert_string_equal(json_string(object_of(answers, "fourth"), "verdict", ""), "wrong");
  assert_contains(text_of(answers, "none", true), "no candidate `99`");
}

// It has answered the handshake, has a kernel to judge, and its stdin is still open.
static Process start_busy(int in[2], int out[2]) {
  const char *lines = test_json(HELLO("2025-11-25") CALL("1", "tune_kernel", TUNABLE));
  assert_int_equal(pipe2(in, O_CLOEXEC) + pipe2(out, O_CLOEXEC), 0);
  Process server = START(((Setting){.in = in[0], .out = out[1]}), SERVER);
  close(in[0]);
  close(out[1]);
  assert_int_equal(write(in[1], lines, strlen(lines)), strlen(lines));
  assert_int_equal(read(out[0], (char[1]){0}, 1), 1);
  return server;
}

TEST(it_ends_with_its_client_and_leaves_no_process) {
  int in[2], out[2];
  Process server = start_busy(in, out);
  close(out[0]);
  assert_string_equal(log_of(process_finish(server), 130), "");
  close(in[1]);

  server = start_busy(in, out);
  kill(server.pid, SIGTERM);
  output_of(process_finish(server), 130);
  close(in[1]);
  close(out[0]);
}

#define SECRET "hunter2"

static const char *call_line(const char *id, const char *tool, const char *arguments) {
  return text_format(test_arena, CALL("%s", "%s", "%s"), id, tool, arguments);
}

TEST(no_answer_holds_a_file_that_is_no_kernel_or_is_out_of_scope) {
  const char *home = test_folder(), *work = path_join(test_arena, home, "work");
  const char *kernel = text_format(test_arena, "%s// " SECRET "\n", test_read(KERNEL("good")));
  test_write(home, "work-not/k.cu", kernel);
  test_write(home, "model.py", "key = '" SECRET "'");
  test_write(work, ".env", kernel);
  test_write(work, "host.cu", "const char *key = \"" SECRET "\";");
  test_write(work, "keys.json", "{\"axes\": {}, \"reference\": \"" SECRET "\",}");
  test_write(work, "p/problem.json", test_read(AFFINE "/problem.json"));
  static const char *const links[][2] = {{".env", "env.cu"},
                                         {"../work-not/k.cu", "out.cu"},
                                         {"../../work-not/k.cu", "p/reference.cu"}};
  for (size_t i = 0; i < COUNT(links); i++)
    assert_int_equal(symlink(links[i][0], path_join(test_arena, work, links[i][1])), 0);
  static const char *const calls[][3] = {
      {"tune_kernel", "'problem':'relu','path':'/proc/self/environ'", "--allow-path"},
      {"tune_kernel", "'problem':'relu','path':'../work-not/k.cu'", "--allow-path"},
      {"tune_kernel", "'problem':'relu','path':'out.cu'", "--allow-path"},
      {"tune_kernel", "'problem':'relu','path':'.env'", "no .cu"},
      {"tune_kernel", "'problem':'relu','path':'env.cu'", "no .cu"},
      {"tune_kernel", "'problem':'relu','path':'host.cu'", "malformed"},
      {"read_problem", "'problem':'keys.json'", "keys.json:1"},
      {"read_problem", "'problem':'../model.py'", "--allow-path"},
      {"read_problem", "'problem':'p'", "--allow-path"},
      {"list_problems", "'set':'keys.json'", "keys.json:1"},
      {"list_problems", "'set':'..'", "--allow-path"},
      {"read_run", "'run':'..'", "--allow-path"}};
  Buffer lines = {.arena = test_arena};
  buffer_puts(&lines, HELLO("2025-11-25"));
  for (size_t i = 0; i < COUNT(calls); i++)
    buffer_puts(&lines, call_line(text_format(test_arena, "%zu", i), calls[i][0], calls[i][1]));
  Setting setting = {work, "KEY=" SECRET, .in = input_of(str_of(test_json(buffer_text(&lines))))};
  const char *output = output_of(RUN_WITH(setting, SERVER), 0);
  assert_lacks(output, SECRET);
  for (size_t i = 0; i < COUNT(calls); i++) {
    const cJSON *result = result_of(parse_json_lines(output), text_format(test_arena, "%zu", i));
    assert_contains(json_print(test_arena, result), calls[i][2]);
  }
}
