#include "search/llm/protocol.h"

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

void protocol_add_system(cJSON *object, const char *key, const char *type,
                         const RequestBody *body) {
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

void protocol_add_messages(cJSON *list, const char *system_type, const RequestBody *body) {
  if (system_type && *body->system) {
    cJSON *system = json_append_object(list);
    cJSON_AddStringToObject(system, "role", "system");
    protocol_add_system(system, "content", system_type, body);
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

void protocol_add_temperature(cJSON *object, const RequestBody *body) {
  if (body->temperature > 0 && !(body->quirks & QUIRK_NO_TEMPERATURE))
    cJSON_AddNumberToObject(object, "temperature", body->temperature);
}
