// Requests that go well.
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "tests/search/llm/client.h"

static const char *const both_protocols[] = {"m", "anthropic/m"};
static const char words[] = "A \"long\" enough reply to come in several pieces:\n\tπ ≈ 3.14 🚀\n";

TEST(reads_text_and_usage_in_each_protocol_streamed_or_not) {
  for (int i = 0; i < 4; i++) {
    ScriptedReply script = {words, "hmm", .plain = i & 1, .cut_off = true, .cached_tokens = 400};
    LlmReply reply = client_ask(client_start(both_protocols[i / 2], &script, 1));
    assert_int_equal(reply.outcome, LLM_REPLIED);
    assert_string_equal(reply.text, words);
    assert_true(reply.cut_off && !reply.usage_guessed);
    assert_memory_equal(&reply.usage, (&(TokenUsage){600, 100, 400, 0}), sizeof(TokenUsage));
    assert_near(reply.dollars, (600 * 2 + 100 * 10 + 400 * 1) / 1e6, 1e-12);
  }
}

TEST(reasoning_alone_is_an_empty_reply_whose_cost_is_guessed_if_need_be) {
  for (int i = 0; i < 4; i++) {
    ScriptedReply script = {.reasoning = words, .plain = i & 1, .no_usage = true};
    LlmReply reply = client_ask(client_start(both_protocols[i / 2], &script, 1));
    assert_int_equal(reply.outcome, LLM_REPLIED);
    assert_string_equal(reply.text, "");
    assert_true(reply.usage_guessed && !reply.cut_off && reply.usage.input > 0);
    assert_int_equal(reply.usage.output, protocol_guess_tokens(sizeof words - 1));
  }
}

TEST(writes_chat_completions) {
  Client *client = CLIENT("openai/m", {.text = "hi"});
  client->model.effort = "high";
  client_ask(client);
  SeenRequest seen = model_server_request(client->server, 0);
  assert_string_equal(seen.path, "/v1/chat/completions");
  assert_contains(seen.headers, "Authorization: Bearer " CLIENT_KEY "\r\n");
  assert_string_equal(client_sent(client, 0),
                      "{\"model\":\"m\",\"stream\":true,\"temperature\":0.7,\"max_tokens\":64000,"
                      "\"stream_options\":{\"include_usage\":true},\"reasoning_effort\":\"high\","
                      "\"messages\":[{\"role\":\"system\",\"content\":\"the prefix\"},"
                      "{\"role\":\"user\",\"content\":\"the question\"}]}");
}

TEST(writes_messages_with_the_prefix_marked_for_the_cache) {
  Client *client = CLIENT("anthropic/m", {.text = "hi"});
  client->model.effort = "high";
  client_ask(client);
  SeenRequest seen = model_server_request(client->server, 0);
  assert_string_equal(seen.path, "/v1/messages");
  assert_contains(seen.headers, "x-api-key: " CLIENT_KEY "\r\nanthropic-version: 2023-06-01\r\n");
  assert_string_equal(
      client_sent(client, 0),
      "{\"model\":\"m\",\"stream\":true,\"max_tokens\":64000,"
      "\"thinking\":{\"type\":\"adaptive\"},\"output_config\":{\"effort\":\"high\"},"
      "\"system\":[{\"type\":\"text\",\"text\":\"the prefix\","
      "\"cache_control\":{\"type\":\"ephemeral\"}}],"
      "\"messages\":[{\"role\":\"user\",\"content\":\"the question\"}]}");
}

static Client *client_of_responses(const char *model, ScriptedReply script) {
  Client *client = client_start(model, &script, 1);
  client_aim(client, model,
             text_format(test_arena, "%s/responses", model_server_url(client->server)));
  return client;
}

TEST(speaks_the_responses_api_with_a_cache_breakpoint) {
  for (int plain = 0; plain < 2; plain++) {
    Client *client =
        client_of_responses("gpt-6.2-sol", (ScriptedReply){words, "hmm", .plain = plain,
                                                           .cut_off = true, .cached_tokens = 400});
    client->model.effort = "high";
    LlmReply reply = client_ask(client);
    assert_string_equal(reply.text, words);
    assert_true(reply.cut_off && !reply.usage_guessed);
    assert_memory_equal(&reply.usage, (&(TokenUsage){600, 100, 400, 0}), sizeof(TokenUsage));
    assert_string_equal(
        client_sent(client, 0),
        "{\"model\":\"gpt-6.2-sol\",\"stream\":true,\"temperature\":0.7,\"max_output_tokens\":"
        "64000,"
        "\"store\":false,\"reasoning\":{\"effort\":\"high\"},"
        "\"prompt_cache_options\":{\"mode\":\"explicit\"},\"input\":[{\"role\":\"system\","
        "\"content\":[{\"type\":\"input_text\",\"text\":\"the prefix\","
        "\"prompt_cache_breakpoint\":{\"mode\":\"explicit\"}}]},"
        "{\"role\":\"user\",\"content\":\"the question\"}]}");
  }
}

TEST(a_reply_of_the_greatest_length_is_cut_off_whatever_the_server_says) {
  assert_true(client_ask(CLIENT("m", {words, .output_tokens = 64000})).cut_off);
}

TEST(asks_ollama_for_enough_context) {
  for (int plain = 0; plain < 2; plain++) {
    Client *client = CLIENT("ollama/m", {words, .plain = plain, .cut_off = true});
    LlmReply reply = client_ask(client);
    assert_string_equal(reply.text, words);
    assert_true(reply.cut_off && reply.usage.input == 1000 && reply.usage.output == 100);
    assert_contains(client_sent(client, 0), "\"num_ctx\":32768");
    client->model.max_tokens = 32768;
    client_ask(client);
    assert_contains(client_sent(client, 1), "\"num_ctx\":65536");
  }
}

TEST(a_refusal_comes_with_its_reason) {
  for (int i = 0; i < 6; i++) {
    ScriptedReply script = {.refusal = "not\nthis " CLIENT_KEY, .plain = i & 1};
    Client *client =
        i < 4 ? client_start(both_protocols[i / 2], &script, 1) : client_of_responses("m", script);
    assert_string_equal(client_ask(client).refusal, "not this [key]");
  }
  Client *client = CLIENT("m", {.body = "{\"choices\":[{\"finish_reason\":\"content_filter\"}]}"},
                          {.text = "fine"});
  assert_contains(client_ask(client).refusal, "content_filter");
  assert_null(client_ask(client).refusal);
}

TEST(requests_overlap_and_keep_their_tags) {
  Client *client = CLIENT("m", {.text = "slow", .delay = 600}, {.text = "quick"});
  int tags[2];
  client_submit(client, &tags[0]);
  while (model_server_request_count(client->server) == 0)
    assert_ok(llm_wait(client->llm, NULL, 0, clock_now() + 0.005, &test_error));
  client_submit(client, &tags[1]);
  assert_ptr_equal(client_await(client).tag, &tags[1]);
  assert_int_equal(model_server_peak(client->server), 2);
  LlmReply cancelled;
  assert_true(llm_cancel(&cancelled, client->llm, &tags[0]));
  assert_false(llm_cancel(&cancelled, client->llm, &tags[0]));
  assert_false(llm_cancel(&cancelled, client->llm, &tags[1]));
}

TEST(no_socket_would_pass_to_another_program) {
  Client *client = CLIENT("m", {.delay = 600});
  bool open_before[256];
  for (int fd = 0; fd < 256; fd++) open_before[fd] = fcntl(fd, F_GETFD) >= 0;
  client_submit(client, NULL);
  while (model_server_request_count(client->server) == 0)
    assert_ok(llm_wait(client->llm, NULL, 0, clock_now() + 0.005, &test_error));
  int opened = 0;
  for (int fd = 0; fd < 256; fd++) {
    if (open_before[fd] || fcntl(fd, F_GETFD) < 0) continue;
    assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
    opened++;
  }
  assert_int_equal(opened, 2); // both ends
}

TEST(a_proxy_is_not_for_loopback) {
  ModelServer *proxy = model_server_start(test_arena);
  setenv("http_proxy", model_server_url(proxy), true);
  LlmReply reply = client_ask(CLIENT("m", {.text = "direct"}));
  unsetenv("http_proxy");
  assert_string_equal(reply.text, "direct");
}

TEST(waits_for_the_callers_descriptors_and_deadline_and_for_ctrl_c) {
  Llm *llm = CLIENT("m", {0})->llm;
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  struct pollfd fds[] = {{.fd = -1, .events = POLLIN}, {.fd = ends[0], .events = POLLIN}};
  double deadline = clock_now() + 0.02;
  assert_ok(llm_wait(llm, fds, 2, deadline, &test_error));
  assert_true(clock_now() >= deadline && !fds[1].revents);
  close(ends[1]);
  assert_ok(llm_wait(llm, fds, 2, INFINITY, &test_error));
  assert_int_equal(fds[1].revents, POLLHUP);
  close(ends[0]);
  // Ctrl-C cannot be taken back, so this test stays the last.
  assert_ok(interrupt_catch(&test_error));
  raise(SIGINT);
  assert_fails(llm_wait(llm, NULL, 0, INFINITY, &test_error), "interrupted");
}
