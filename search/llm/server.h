// server.h: where a model is served, and which credentials may go there.
//
// A provider's credentials go to its own server, or to one that the user named together with that
// provider, and never over plain HTTP to another machine. KERNELITE_API_KEY goes to any other
// --base-url.
#pragma once

#include "search/llm/protocol.h"

// What the user chose.
typedef struct {
  const char *name;     // "anthropic/claude-sonnet-5-6", or any name with `base_url`
  const char *base_url; // with or without /v1; NULL for the provider's
  bool shared_url;      // `base_url` was given once for the models of several providers
} ServerChoice;

typedef struct {
  const Protocol *protocol; // NULL if there is no such route
  const char *url;          // may hold a password
} ApiRoute;

typedef struct {
  const char *id;     // the model's name as the server knows it
  const char *origin; // the scheme, host and port: fit to show
  const char *source; // the environment variable that named the server, or NULL
  bool loopback;      // it is on this machine
  bool hosted;        // the model's name starts with a provider that charges for it
  bool ollama;
  unsigned quirks; // that are known before the first request

  // The route to try first, and those for QUIRK_OTHER_URL and QUIRK_RESPONSES_ONLY.
  ApiRoute first, other, responses;

  Texts headers;            // "Name: value", with the key and the user's own headers
  Texts secrets;            // what must never be shown or stored
  bool has_userinfo;        // the URL holds a user's name or a password
  const char *key_variable; // where the key comes from, or should
  bool has_key, needs_key;
  const char *withheld; // a sentence on why a provider's key is not sent; or NULL
} LlmServer;

// Reads the environment, and contacts nobody. A bad name, URL, key or header is an input error.
bool server_resolve(LlmServer *out, Arena *arena, ServerChoice choice, Error *err);

// Whether two models' names start with the same provider, or both with none.
bool server_same_provider(const char *name, const char *other_name);

const ApiRoute *server_route(const LlmServer *server, unsigned quirks);

// `text` with `[key]` in the place of each secret.
const char *server_redact(Arena *arena, const LlmServer *server, const char *text);
