#include "search/llm/ollama.h"

#include <string.h>

enum { LEAST_CONTEXT = 32768 };

// Ollama loads the model again whenever the context changes, so the context grows by doubling.
static double context_for(const RequestBody *body) {
  size_t tokens = body->max_tokens + protocol_guess_tokens(protocol_prompt_size(body));
  size_t context = LEAST_CONTEXT;
  while (context < tokens) context *= 2;
  return (double)context;
}

static void write_request(cJSON *json, const RequestBody *body) {
  cJSON *options = cJSON_AddObjectToObject(json, "options");
  cJSON_AddNumberToObject(options, "num_predict", body->max_tokens);
  cJSON_AddNumberToObject(options, "num_ctx", context_for(body));
  protocol_add_temperature(options, body);
  // A model may have less context than is asked for. These make that an error or a cut-off.
  cJSON_AddFalseToObject(json, "truncate");
  cJSON_AddFalseToObject(json, "shift");
  if (body->effort && text_equal(body->effort, "none"))
    cJSON_AddFalseToObject(json, "think");
  else if (body->effort)
    cJSON_AddStringToObject(json, "think", body->effort);
  protocol_add_messages(cJSON_AddArrayToObject(json, "messages"), "text", body);
}

static void read_reply(Response *response, const cJSON *json) {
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

const Protocol ollama_chat = {
    .path = "/api/chat", .write = write_request, .format = {read_reply, .json_lines = true}};
