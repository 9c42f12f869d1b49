#include "search/llm/openai.h"

#include <math.h>
#include <string.h>

// In the default mode the server would also write the rest of each prompt to its cache, which
// costs more than plain input, and which no later request would read.
static void add_cache_mode(cJSON *json, const RequestBody *body) {
  if (body->cache_mark == CACHE_MARK_OPENAI)
    cJSON_AddStringToObject(cJSON_AddObjectToObject(json, "prompt_cache_options"), "mode",
                            "explicit");
}

// Some servers repeat the running totals in every event, so the last one counts.
static void read_usage(Response *response, const cJSON *usage, const char *prompt_key,
                       const char *details_key, const char *output_key) {
  int64_t prompt = response_tokens(usage, prompt_key, 0);
  if (prompt == 0) return;
  const cJSON *details = json_get(usage, details_key);
  int64_t read = MIN(response_tokens(details, "cached_tokens", 0), prompt);
  int64_t written = MIN(response_tokens(details, "cache_write_tokens", 0), prompt - read);
  // Gemini counts reasoning in the total alone.
  int64_t output = MAX(response_tokens(usage, output_key, 0),
                       response_tokens(usage, "total_tokens", 0) - prompt);
  response->usage = (TokenUsage){prompt - read - written, output, read, written};
  response->has_usage = true;
  // With the user's own key for the provider behind it, OpenRouter's `cost` is only its fee.
  double dollars = json_number(usage, "cost", 0);
  if (json_is_true(usage, "is_byok"))
    dollars += json_number(json_get(usage, "cost_details"), "upstream_inference_cost", NAN);
  response->dollars = isfinite(dollars) ? fmax(dollars, 0) : 0;
}

// ---- chat completions

static void write_chat(cJSON *json, const RequestBody *body) {
  const char *limit =
      body->quirks & QUIRK_COUNTS_COMPLETION ? "max_completion_tokens" : "max_tokens";
  protocol_add_temperature(json, body);
  cJSON_AddNumberToObject(json, limit, body->max_tokens);
  if (!(body->quirks & (QUIRK_NO_STREAM | QUIRK_NO_STREAM_OPTIONS)))
    cJSON_AddTrueToObject(cJSON_AddObjectToObject(json, "stream_options"), "include_usage");
  if (body->effort) cJSON_AddStringToObject(json, "reasoning_effort", body->effort);
  add_cache_mode(json, body);
  protocol_add_messages(cJSON_AddArrayToObject(json, "messages"), "text", body);
}

static void read_chat(Response *response, const cJSON *json) {
  read_usage(response, json_get(json, "usage"), "prompt_tokens", "prompt_tokens_details",
             "completion_tokens");
  response->from_ollama |= text_equal(json_string(json, "system_fingerprint", ""), "fp_ollama");
  const cJSON *choice = cJSON_GetArrayItem(json_get(json, "choices"), 0);
  const cJSON *delta = json_get(choice, "delta");
  const cJSON *message = cJSON_IsObject(delta) ? delta : json_get(choice, "message");
  response_add_content(response, json_get(message, "content"));
  buffer_puts(&response->refusal, json_string(message, "refusal", ""));
  response->reasoning_size +=
      strlen(json_string(message, "reasoning_content", json_string(message, "reasoning", "")));
  const char *finish = json_string(choice, "finish_reason", "");
  if (text_equal(finish, "error"))
    response->ended = true;
  else if (*finish || (message && !response->streamed))
    response->complete = true;
  if (text_equal(finish, "length")) response->cut_off = true;
  // Gemini writes the filter's name after `content_filter`.
  if (text_starts_with(finish, "content_filter") || text_equal(finish, "refusal"))
    response_refuse(response, finish);
}

const Protocol openai_chat = {
    .path = "/chat/completions", .write = write_chat, .format = {.read = read_chat}};

// ---- Responses

static void write_responses(cJSON *json, const RequestBody *body) {
  protocol_add_temperature(json, body);
  cJSON_AddNumberToObject(json, "max_output_tokens", body->max_tokens);
  cJSON_AddFalseToObject(json, "store"); // or the server keeps the user's code for 30 days
  if (body->effort)
    cJSON_AddStringToObject(cJSON_AddObjectToObject(json, "reasoning"), "effort", body->effort);
  add_cache_mode(json, body);
  protocol_add_messages(cJSON_AddArrayToObject(json, "input"), "input_text", body);
}

// The whole output takes the place of the deltas that came before it.
static void read_output(Response *response, const cJSON *output) {
  if (cJSON_GetArraySize(output)) response->text.size = response->refusal.size = 0;
  JSON_EACH (item, output) {
    if (!text_equal(json_string(item, "type", ""), "message")) continue;
    if (response->text.size) buffer_puts(&response->text, "\n\n");
    const cJSON *content = json_get(item, "content");
    response_add_content(response, content);
    JSON_EACH (block, content) buffer_puts(&response->refusal, json_string(block, "refusal", ""));
  }
}

static void read_result(Response *response, const cJSON *result) {
  const char *status = json_string(result, "status", "");
  bool incomplete = text_equal(status, "incomplete");
  read_usage(response, json_get(result, "usage"), "input_tokens", "input_tokens_details",
             "output_tokens");
  if (cJSON_IsObject(json_get(result, "error")))
    return response_read_error(response, json_get(result, "error"));
  if (!incomplete && !text_equal(status, "completed")) return;
  read_output(response, json_get(result, "output"));
  response->complete = response->ended = true;
  const char *reason = json_string(json_get(result, "incomplete_details"), "reason", "");
  if (text_equal(reason, "content_filter"))
    response_refuse(response, reason);
  else
    response->cut_off = incomplete;
}

// Deltas count only towards the cost of a stream that breaks off.
static void read_responses(Response *response, const cJSON *json) {
  const char *type = json_string(json, "type", ""), *delta = json_string(json, "delta", "");
  if (text_equal(type, "response.output_text.delta")) buffer_puts(&response->text, delta);
  if (text_equal(type, "response.refusal.delta")) buffer_puts(&response->refusal, delta);
  if (text_starts_with(type, "response.reasoning")) response->reasoning_size += strlen(delta);
  if (text_equal(json_string(json_get(json, "item"), "type", ""), "reasoning"))
    response->hides_reasoning = true;
  read_result(response, response->streamed ? json_get(json, "response") : json);
}

const Protocol openai_responses = {
    .path = "/responses", .write = write_responses, .format = {.read = read_responses}};
