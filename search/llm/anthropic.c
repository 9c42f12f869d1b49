#include "search/llm/anthropic.h"

#include <string.h>

static void write_request(cJSON *json, const RequestBody *body) {
  cJSON_AddNumberToObject(json, "max_tokens", body->max_tokens);
  if (body->effort) {
    cJSON_AddStringToObject(cJSON_AddObjectToObject(json, "thinking"), "type", "adaptive");
    cJSON_AddStringToObject(cJSON_AddObjectToObject(json, "output_config"), "effort", body->effort);
  } else {
    protocol_add_temperature(json, body); // thinking allows none
  }
  if (*body->system) protocol_add_system(json, "system", "text", body);
  protocol_add_messages(cJSON_AddArrayToObject(json, "messages"), NULL, body);
}

// A stream gives the counts at its start, and at its end those that have changed.
static void read_usage(Response *response, const cJSON *usage) {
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
  read_usage(response, json_get(part, "usage"));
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

static void read_reply(Response *response, const cJSON *json) {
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
                                     .write = write_request,
                                     .format = {.read = read_reply}};
