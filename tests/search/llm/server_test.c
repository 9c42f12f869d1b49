// Where requests go, and which credentials go with them. Nothing here opens a connection.
#include <stdlib.h>

#include "search/llm/model.h"
#include "tests/support/test.h"

static Model model;

// Resolves the model with nothing in the environment but `variables`, which end with NULL.
static bool resolve(ModelConfig config, const char *const *variables) {
  extern char **environ;
  char **own = environ;
  environ = (char **)variables;
  bool ok = model_resolve(&model, test_arena, &config, &test_error);
  environ = own;
  return ok;
}

#define WITH(...) ((const char *const[]){__VA_ARGS__, NULL})
#define PROVIDERS_KEYS                                                                             \
  "OPENAI_API_KEY= key-of-openai\r\n", "ANTHROPIC_API_KEY=key-of-anthropic",                       \
      "GEMINI_API_KEY=key-of-gemini", "OPENROUTER_API_KEY=key-of-openrouter",                      \
      "OLLAMA_API_KEY=key-of-ollama"

static const char *url(void) {
  return server_route(&model.server, model.server.quirks)->url;
}

static const char *headers(void) {
  return texts_join(test_arena, model.server.headers, "\n");
}

TEST(each_provider_has_its_url_and_its_key) {
  static const char *const cases[][4] = {
      {"openai/g", "g", "Bearer key-of-openai", "https://api.openai.com/v1/responses"},
      {"anthropic/c", "c", "x-api-key: key-of-anthropic", "https://api.anthropic.com/v1/messages"},
      {"gemini/g", "g", "Bearer key-of-gemini",
       "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions"},
      {"openrouter/qwen/q", "qwen/q", "Bearer key-of-openrouter",
       "https://openrouter.ai/api/v1/chat/completions"},
      {"ollama/q:7b", "q:7b", "Bearer key-of-ollama", "http://localhost:11434/api/chat"},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    assert_ok(resolve((ModelConfig){.name = cases[i][0]},
                      WITH(PROVIDERS_KEYS, "KERNELITE_API_KEY=other")));
    assert_string_equal(model.server.id, cases[i][1]);
    assert_true(text_ends_with(model.server.headers.items[0], cases[i][2]));
    assert_string_equal(url(), cases[i][3]);
  }
}

TEST(a_providers_key_goes_only_where_the_user_named_it_and_never_in_the_clear) {
  static const struct {
    ModelConfig config;
    const char *key;
  } cases[] = {
      {{"m", .base_url = "https://h.test"}, "general"},
      {{"m", .base_url = "http://localhost:1"}, "general"},
      {{"m", .base_url = "https://api.openai.com.h.test/v1"}, "general"},
      {{"m", .base_url = "https://api.openai.com@h.test/v1"}, "general"},
      {{"m", .base_url = "https://api.openai.com:8443/v1"}, "general"},
      {{"m", .base_url = "http://api.openai.com/v1"}, "general"},
      {{"m", .base_url = "HTTPS://API.openai.com:443/v1"}, "of-openai"},
      {{"openai/m", .base_url = "https://h.test"}, "of-openai"},
      {{"openai/m", .base_url = "http://127.0.0.1:1"}, "of-openai"},
      {{"openai/m", .base_url = "http://[::1]:1"}, "of-openai"},
      {{"openai/m", .base_url = "http://h.test"}, "general"},
      {{"openai/m", .base_url = "http://localhost@h.test"}, "general"},
      {{"openai/m", .base_url = "http://127.0.0.1.h.test"}, "general"},
      {{"ollama/m", .base_url = "http://h.test:11434"}, "general"},
      {{"anthropic/m", .base_url = "https://h.test"}, "of-anthropic"},
      {{"anthropic/m", "https://h.test", .shared_url = true}, "general"},
      {{"anthropic/m", "https://api.anthropic.com", .shared_url = true}, "of-anthropic"},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    assert_ok(resolve(cases[i].config,
                      WITH(PROVIDERS_KEYS, "KERNELITE_API_KEY=key-general",
                           "OPENAI_CUSTOM_HEADERS=X-Gate: custom", "OPENAI_ORG_ID=custom",
                           "ANTHROPIC_CUSTOM_HEADERS=X-Gate: custom")));
    assert_contains(headers(), text_format(test_arena, "key-%s", cases[i].key));
    if (!text_equal(cases[i].key, "general")) continue;
    assert_lacks(headers(), "key-of");
    assert_lacks(headers(), "custom");
  }
}

TEST(a_providers_variable_names_its_server) {
  static const char *const cases[][3] = {
      {"openai/m", "OPENAI_BASE_URL=https://h.test/v1", "https://h.test/v1/chat/completions"},
      {"m", "OPENAI_BASE_URL=https://h.test/v1", "https://h.test/v1/chat/completions"},
      {"openai/m", "OPENAI_BASE_URL= ", "https://api.openai.com/v1/responses"},
      {"anthropic/m", "ANTHROPIC_BASE_URL=https://h.test/a", "https://h.test/a/v1/messages"},
      {"anthropic/m", "OPENAI_BASE_URL=https://h.test", "https://api.anthropic.com/v1/messages"},
      {"gemini/m", "GOOGLE_GEMINI_BASE_URL=https://h.test/",
       "https://h.test/v1beta/openai/chat/completions"},
      {"ollama/m", "OLLAMA_HOST=0.0.0.0", "http://0.0.0.0:11434/api/chat"},
      {"ollama/m", "OLLAMA_HOST=:5", "http://127.0.0.1:5/api/chat"},
      {"ollama/m", "OLLAMA_HOST=[::1]/a", "http://[::1]:11434/a/api/chat"},
      {"ollama/m", "OLLAMA_HOST=https://h.test", "https://h.test/api/chat"},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    assert_ok(resolve((ModelConfig){.name = cases[i][0]}, WITH(cases[i][1], PROVIDERS_KEYS)));
    assert_string_equal(url(), cases[i][2]);
    assert_contains(headers(), "key-of");
  }
  assert_ok(resolve((ModelConfig){.name = "openai/m"},
                    WITH("OPENAI_BASE_URL=http://h.test", PROVIDERS_KEYS)));
  assert_string_equal(headers(), "");
  assert_contains(model.server.withheld, "plain HTTP");
  assert_ok(resolve((ModelConfig){"m", .base_url = "https://b.test"},
                    WITH("OPENAI_BASE_URL=https://a.test", PROVIDERS_KEYS)));
  assert_string_equal(model.server.origin, "https://b.test");
  assert_string_equal(headers(), "");
  assert_fails(resolve((ModelConfig){.name = "openai/m"}, WITH("OPENAI_BASE_URL=h")),
               "OPENAI_BASE_URL must");
}

TEST(reads_the_tokens_and_headers_that_the_sdks_read) {
  ModelConfig config = {"anthropic/m", .base_url = "https://h.test"};
  assert_ok(
      resolve(config, WITH("ANTHROPIC_AUTH_TOKEN=token", "ANTHROPIC_WORKSPACE_ID=w",
                           "ANTHROPIC_CUSTOM_HEADERS=A:1:2\r\n\r\n Anthropic-Version : 9\n")));
  assert_string_equal(headers(), "A: 1:2\nAnthropic-Version: 9\nanthropic-workspace-id: w\n"
                                 "Authorization: Bearer token");
  assert_fails(resolve(config, WITH("ANTHROPIC_CUSTOM_HEADERS=A: 1\nsecret")), "line 2 of");
  assert_lacks(test_error.message, "secret");
  assert_fails(resolve(config, WITH("ANTHROPIC_CUSTOM_HEADERS=A: 1\rB: 2")), "holds a line break");
  assert_fails(resolve(config, WITH("ANTHROPIC_API_KEY=sec\nret")), "holds a line break");
}

TEST(every_credential_is_redacted_and_no_setting_is) {
  assert_ok(
      resolve((ModelConfig){"openai/m",
                            .base_url = "https://me:pass%21word@h.test:2/?v=2&key=in-the-query"},
              WITH(PROVIDERS_KEYS, "OPENAI_CUSTOM_HEADERS=X: Bearer in-the-header\nY: float4")));
  assert_string_equal(model.server.origin, "https://h.test:2");
  assert_string_equal(
      server_redact(test_arena, &model.server,
                    "key-of-openai pass!word pass%21word in-the-query in-the-header "
                    "Basic bWU6cGFzcyF3b3Jk, float4"),
      "[key] [key] [key] [key] [key] [key], float4");
}

TEST(a_base_url_may_be_written_in_any_usual_way) {
  static const char *const cases[][3] = {
      {"m", "http://h:1", "http://h:1/v1/chat/completions"},
      {"m", "http://h:1/", "http://h:1/v1/chat/completions"},
      {"m", "http://h:1/v1//", "http://h:1/v1/chat/completions"},
      {"m", "http://h:1/v1/chat/completions", "http://h:1/v1/chat/completions"},
      {"m", "http://h:1/v1/responses", "http://h:1/v1/responses"},
      {"gpt-5.5-pro", "http://h:1", "http://h:1/v1/responses"},
      {"m", "https://h/api/v4?version=2", "https://h/api/v4/chat/completions?version=2"},
      {"anthropic/m", "http://h/v1/", "http://h/v1/messages"},
      {"anthropic/m", "http://h/anthropic", "http://h/anthropic/v1/messages"},
      {"ollama/m", "http://h:1/v1", "http://h:1/api/chat"},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    assert_ok(resolve((ModelConfig){cases[i][0], .base_url = cases[i][1]}, WITH("A=1")));
    assert_string_equal(url(), cases[i][2]);
    assert_ok(model_check_key(&model, &test_error));
  }
}

TEST(refuses_bad_names_and_urls_and_a_missing_key) {
  const char *const *none = WITH("KERNELITE_API_KEY=general");
  assert_fails(resolve((ModelConfig){.name = "antropic/c"}, none), "did you mean `anthropic`");
  assert_fails(resolve((ModelConfig){.name = "m"}, none), "names no provider");
  assert_fails(resolve((ModelConfig){.name = "openai/"}, none), "lacks the model's name");
  static const char *const urls[] = {"", "localhost:8080", "file:///tmp/x", "http://"};
  for (size_t i = 0; i < COUNT(urls); i++)
    assert_fails(resolve((ModelConfig){"m", .base_url = urls[i]}, none), "http:// or https://");
  assert_ok(resolve((ModelConfig){.name = "openai/m"}, none));
  assert_fails(model_check_key(&model, &test_error), "set OPENAI_API_KEY");
}
