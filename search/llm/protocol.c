#include "search/llm/protocol.h"

#include <math.h>
#include <string.h>

const char *protocol_write(Arena *arena, const Protocol *protocol, RequestBody body) {
  if (body.quirks & QUIRK_NO_SYSTEM && *body.system) {
    Message *messages = arena_copy(arena, body.messages, body.message_count * sizeof *messages);
    messages[0].text = text_format(arena, "%s\n\n%s", body.system, messages[0].text);
    body.messages = messages;
    body.system = "";
  }
  if (body.quirks & QUIRK_NO_CACHE_MARK || !*body.system) body.cache_mark = CACHE_MARK_NONE;
  cJSON *json = json_new_object(arena);
  cJSON_AddStringToObject(json, "model", body.model);
  cJSON_AddBoolToObject(json, "stream", !(body.quirks & QUIRK_NO_STREAM));
  protocol->write(json, &body);
  return json_print(arena, json);
}

size_t protocol_prompt_size(const RequestBody *body) {
  size_t size = strlen(body->system);
  for (size_t i = 0; i < body->message_count; i++) size += strlen(body->messages[i].text);
  return size;
}

int64_t protocol_guess_tokens(size_t bytes) {
  return (int64_t)(bytes + 2) / 3;
}

// Adds the system prompt to `object`: as a string, or as one block of `type` with its cache mark.
static void add_system(cJSON *object, const char *key, const char *type, const RequestBody *body) {
  if (body->cache_mark == CACHE_MARK_NONE) {
    cJSON_AddStringToObject(object, key, body->system);
    return;
  }
  cJSON *block = json_append_object(cJSON_AddArrayToObject(object, key));
  cJSON_AddStringToObject(block, "type", type);
  cJSON_AddStringToObject(block, "text", body->system);
  if (body->cache_mark == CACHE_MARK_ANTHROPIC)
    cJSON_AddStringToObject(cJSON_AddObjectToObject(block, "cache_control"), "type", "ephemeral");
  else
    cJSON_AddStringToObject(cJSON_AddObjectToObject(block, "prompt_cache_breakpoint"), "mode",
                            "explicit");
}

// Appends the turns of the conversation. With a `system_type`, the system prompt comes first.
static void add_messages(cJSON *list, const char *system_type, const RequestBody *body) {
  if (system_type && *body->system) {
    cJSON *system = json_append_object(list);
    cJSON_AddStringToObject(system, "role", "system");
    add_system(system, "content", system_type, body);
  }
  for (size_t i = 0; i < body->message_count; i++) {
    Message message = body->messages[i];
    cJSON *turn = json_append_object(list);
    cJSON_AddStringToObject(turn, "role", message.role == ROLE_USER ? "user" : "assistant");
    // A model may have said nothing, and servers refuse an empty turn.
    bool blank = str_trim(str_of(message.text)).size == 0;
    cJSON_AddStringToObject(turn, "content", blank ? "…" : message.text);
  }
}

static void add_temperature(cJSON *object, const RequestBody *body) {
  if (body->temperature > 0 && !(body->quirks & QUIRK_NO_TEMPERATURE))
    cJSON_AddNumberToObject(object, "temperature", body->temperature);
}

// ---- Anthropic's Messages API

static void write_anthropic_request(cJSON *json, const RequestBody *body) {
  cJSON_AddNumberToObject(json, "max_tokens", body->max_tokens);
  if (body->effort) {
    cJSON_AddStringToObject(cJSON_AddObjectToObject(json, "thinking"), "type", "adaptive");
    cJSON_AddStringToObject(cJSON_AddObjectToObject(json, "output_config"), "effort", body->effort);
  } else {
    add_temperature(json, body); // thinking allows none
  }
  if (*body->system) add_system(json, "system", "text", body);
  add_messages(cJSON_AddArrayToObject(json, "messages"), NULL, body);
}

// A stream gives the counts at its start, and at its end those that have changed.
static void read_anthropic_usage(Response *response, const cJSON *usage) {
  TokenUsage *sum = &response->usage;
  sum->input = response_tokens(usage, "input_tokens", sum->input);
  sum->output = response_tokens(usage, "output_tokens", sum->output);
  sum->cache_read = response_tokens(usage, "cache_read_input_tokens", sum->cache_read);
  sum->cache_write = response_tokens(usage, "cache_creation_input_tokens", sum->cache_write);
  response->has_usage = usage_prompt_tokens(*sum) > 0;
}

static void read_refusal(Response *response, const cJSON *details) {
  const char *category = json_string(details, "category", NULL);
  buffer_puts(&response->refusal,
              json_string(details, "explanation", "the server's stop_reason is `refusal`"));
  if (category) buffer_printf(&response->refusal, " (%s)", category);
}

// The members of a whole message, an event and its delta do not clash, so one reader takes all.
static void read_part(Response *response, const cJSON *part) {
  read_anthropic_usage(response, json_get(part, "usage"));
  response_add_content(response, json_get(part, "content"));
  response_add_content(response, json_get(part, "text"));
  response->reasoning_size += strlen(json_string(part, "thinking", ""));
  // A thinking block holds a summary of the reasoning, or nothing.
  response->hides_reasoning |= text_ends_with(json_string(part, "type", ""), "thinking");
  const char *stop = json_string(part, "stop_reason", "");
  if (*stop || (json_get(part, "content") && !response->streamed)) response->complete = true;
  if (text_equal(stop, "max_tokens") || text_equal(stop, "model_context_window_exceeded"))
    response->cut_off = true;
  if (text_equal(stop, "refusal")) read_refusal(response, json_get(part, "stop_details"));
}

static void read_anthropic_reply(Response *response, const cJSON *json) {
  static const char *const parts[] = {"message", "content_block", "delta"};
  read_part(response, json);
  for (size_t i = 0; i < COUNT(parts); i++) read_part(response, json_get(json, parts[i]));
  if (text_equal(json_string(json, "type", ""), "message_stop"))
    response->complete = response->ended = true;
}

// The version 2026-10-21 adds nothing that is used here. It refuses a temperature, and Bedrock
// lacks it for older models.
const Protocol anthropic_messages = {.path = "/messages",
                                     .header = "anthropic-version: 2023-06-01",
                                     .write = write_anthropic_request,
                                     .format = {.read = read_anthropic_reply}};

// ---- OpenAI's two APIs

// In the default mode the server would also write the rest of each prompt to its cache, which
// costs more than plain input, and which no later request would read.
static void add_cache_mode(cJSON *json, const RequestBody *body) {
  if (body->cache_mark == CACHE_MARK_OPENAI)
    cJSON_AddStringToObject(cJSON_AddObjectToObject(json, "prompt_cache_options"), "mode",
                            "explicit");
}

// Some servers repeat the running totals in every event, so the last one counts.
static void read_openai_usage(Response *response, const cJSON *usage, const char *prompt_key,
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
  add_temperature(json, body);
  cJSON_AddNumberToObject(json, limit, body->max_tokens);
  if (!(body->quirks & (QUIRK_NO_STREAM | QUIRK_NO_STREAM_OPTIONS)))
    cJSON_AddTrueToObject(cJSON_AddObjectToObject(json, "stream_options"), "include_usage");
  if (body->effort) cJSON_AddStringToObject(json, "reasoning_effort", body->effort);
  add_cache_mode(json, body);
  add_messages(cJSON_AddArrayToObject(json, "messages"), "text", body);
}

static void read_chat(Response *response, const cJSON *json) {
  read_openai_usage(response, json_get(json, "usage"), "prompt_tokens", "prompt_tokens_details",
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
  add_temperature(json, body);
  cJSON_AddNumberToObject(json, "max_output_tokens", body->max_tokens);
  cJSON_AddFalseToObject(json, "store"); // or the server keeps the user's code for 30 days
  if (body->effort)
    cJSON_AddStringToObject(cJSON_AddObjectToObject(json, "reasoning"), "effort", body->effort);
  add_cache_mode(json, body);
  add_messages(cJSON_AddArrayToObject(json, "input"), "input_text", body);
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
  read_openai_usage(response, json_get(result, "usage"), "input_tokens", "input_tokens_details",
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

// ---- Ollama's own chat API, since its chat completions cannot ask for a longer context

enum { LEAST_CONTEXT = 32768 };

// Ollama loads the model again whenever the context changes, so the context grows by doubling.
static double context_for(const RequestBody *body) {
  size_t tokens = body->max_tokens + protocol_guess_tokens(protocol_prompt_size(body));
  size_t context = LEAST_CONTEXT;
  while (context < tokens) context *= 2;
  return (double)context;
}

static void write_ollama_request(cJSON *json, const RequestBody *body) {
  cJSON *options = cJSON_AddObjectToObject(json, "options");
  cJSON_AddNumberToObject(options, "num_predict", body->max_tokens);
  cJSON_AddNumberToObject(options, "num_ctx", context_for(body));
  add_temperature(options, body);
  // A model may have less context than is asked for. These make that an error or a cut-off.
  cJSON_AddFalseToObject(json, "truncate");
  cJSON_AddFalseToObject(json, "shift");
  if (body->effort && text_equal(body->effort, "none"))
    cJSON_AddFalseToObject(json, "think");
  else if (body->effort)
    cJSON_AddStringToObject(json, "think", body->effort);
  add_messages(cJSON_AddArrayToObject(json, "messages"), "text", body);
}

static void read_ollama_reply(Response *response, const cJSON *json) {
  const cJSON *message = json_get(json, "message");
  response->from_ollama = true;
  response_add_content(response, json_get(message, "content"));
  response->reasoning_size += strlen(json_string(message, "thinking", ""));
  if (!json_is_true(json, "done")) return;
  response->complete = response->ended = true;
  response->cut_off = text_equal(json_string(json, "done_reason", ""), "length");
  response->usage = (TokenUsage){.input = response_tokens(json, "prompt_eval_count", 0),
                                 .output = response_tokens(json, "eval_count", 0)};
  response->has_usage = response->usage.input > 0;
}

const Protocol ollama_chat = {.path = "/api/chat",
                              .write = write_ollama_request,
                              .format = {read_ollama_reply, .json_lines = true}};
