// model.h: a language model: where it is served, how it is addressed and what it costs.
#pragma once

#include "base/error.h"
#include "base/str.h"

typedef enum { PROTOCOL_OPENAI, PROTOCOL_ANTHROPIC } ProtocolKind;

// Dollars for a million tokens.
typedef struct {
  double input, output, cache_read, cache_write;
} Price;

// Tokens. No token is counted twice: `input` leaves out the cached ones.
typedef struct {
  int64_t input, output, cache_read, cache_write;
} Usage;

void usage_add(Usage *sum, Usage part);

// What the user chose. All but `name` may be zero.
typedef struct {
  const char *name;     // "anthropic/claude-sonnet-4-5", or any name with `base_url`
  const char *base_url; // with or without /v1
  const char *price;    // "INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]]", in dollars a million tokens
  const char *effort;   // how long a reasoning model thinks: "low", "medium", "high" and the like
  int max_tokens;       // of one reply, reasoning included; 0 for the default
  double timeout;       // seconds of silence after which a request is sent again; 0 for the default
} ModelConfig;

typedef struct {
  const char *name;      // as the user gave it
  const char *id;        // as the server knows it
  const char *url;       // what is posted to; it may hold a password
  const char *other_url; // what a --base-url may have meant instead, or NULL
  const char *server;    // its scheme, host and port: fit to show
  ProtocolKind protocol;
  bool loopback;            // the server is on this machine
  bool needs_key;           // the server is known to refuse requests without one
  bool counts_completion;   // it is known to want `max_completion_tokens`
  bool marks_cache;         // it caches only what a request marks
  const char *key_variable; // the environment variable that the key comes from
  const char *key;          // NULL if there is none
  const char *effort;       // NULL for the server's default
  int max_tokens;
  int max_tokens_ceiling; // how far `max_tokens` may be raised after a cut-off
  double timeout;
  double backoff;   // seconds before the first retry; later waits are multiples of it
  bool priced;      // if not, `price` is zero and dollars are known only if the server reports them
  bool price_given; // by the user
  Price price;
} Model;

// Reads the key from the environment, and contacts nobody. A bad name, URL or price is an input
// error.
bool model_resolve(Model *out, Arena *arena, const ModelConfig *config, Error *err);

// An environment error if the provider wants a key and there is none. A dry run skips this.
bool model_check_key(const Model *model, Error *err);

// An input error if the price is unknown: a limit on the cost could not be kept.
bool model_check_price(const Model *model, Error *err);

double model_dollars(const Model *model, Usage usage);

// A guess at the tokens in so many bytes of code and prose.
int64_t model_guess_tokens(size_t bytes);
