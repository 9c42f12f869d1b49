// model.h: a language model: where it is served, what it costs and how much it may write.
#pragma once

#include "search/llm/server.h"

// What the user chose. All but `name` may be zero.
typedef struct {
  const char *name, *base_url; // as in ServerChoice
  bool shared_url;
  const char *price; // "INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]]", in dollars a million tokens
  const cJSON *price_table; // from price_read_table
  const char *effort; // how long a reasoning model thinks: "low", "high" and the like, or "default"
  int max_tokens;     // of one reply, reasoning included; 0 for the default
  double timeout;     // seconds of silence after which a request is sent again; 0 for the default
} ModelConfig;

typedef struct {
  const char *name; // as the user gave it
  LlmServer server;
  const char *effort; // NULL for the server's default
  CacheMark cache_mark;
  int max_tokens;
  int max_tokens_ceiling;  // how far `max_tokens` may be raised after a cut-off
  bool may_hide_reasoning; // its chat completions may leave out reasoning that is paid for
  bool priced;      // if not, `price` is zero and dollars are known only if the server reports them
  bool price_given; // by --price
  Price price;
  double timeout;
  double backoff; // seconds before the first retry; later waits are multiples of it
} Model;

// Reads the environment, and contacts nobody. A bad name, URL or price is an input error.
bool model_resolve(Model *out, Arena *arena, const ModelConfig *config, Error *err);

// An environment error if the provider wants a key and there is none. A dry run skips this.
bool model_check_key(const Model *model, Error *err);

// An input error if the price is unknown: a limit on the cost could not be kept.
bool model_check_price(const Model *model, Error *err);

// Where the model's requests go, and with which key: "at https://gateway (from OPENAI_BASE_URL),
// with the key in OPENAI_API_KEY".
const char *model_describe_server(Arena *arena, const Model *model);

double model_dollars(const Model *model, TokenUsage usage);
