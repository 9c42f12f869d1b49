// protocol.h: the wire formats of model servers.
#pragma once

#include "search/llm/response.h"

typedef enum { ROLE_USER, ROLE_ASSISTANT } Role;

typedef struct {
  Role role;
  const char *text;
} Message;

// Ways in which a server departs from its protocol. They are learnt from its errors.
typedef enum {
  QUIRK_COUNTS_COMPLETION = 1 << 0,
  QUIRK_NO_TEMPERATURE = 1 << 1,
  QUIRK_NO_STREAM_OPTIONS = 1 << 2,
  QUIRK_NO_STREAM = 1 << 3,
  QUIRK_NO_SYSTEM = 1 << 4,
  QUIRK_NO_CACHE_MARK = 1 << 5,
  QUIRK_OTHER_URL = 1 << 6,
  QUIRK_RESPONSES_ONLY = 1 << 7
} Quirk;

// How a request marks the end of the prefix that the server is to cache.
typedef enum { CACHE_MARK_NONE, CACHE_MARK_ANTHROPIC, CACHE_MARK_OPENAI } CacheMark;

// What one attempt sends, in no protocol's form.
typedef struct {
  const char *model;
  const char *system; // may be empty
  const Message *messages;
  size_t message_count;
  int max_tokens;
  double temperature; // 0 for the server's default
  const char *effort; // NULL for the server's default
  CacheMark cache_mark;
  unsigned quirks;
} RequestBody;

typedef struct {
  const char *path;   // after the base URL
  const char *header; // one that every request needs, or NULL
  // Adds all but the model's name and `stream`.
  void (*write)(cJSON *json, const RequestBody *body);
  ResponseFormat format;
} Protocol;

// The JSON to post.
const char *protocol_write(Arena *arena, const Protocol *protocol, RequestBody body);

// The bytes of the system prompt and the messages.
size_t protocol_prompt_size(const RequestBody *body);

// A guess at the tokens in so many bytes of code and prose.
int64_t protocol_guess_tokens(size_t bytes);

// Most other servers speak OpenAI's chat completions too.
extern const Protocol anthropic_messages, openai_chat, openai_responses, ollama_chat;
