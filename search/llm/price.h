// price.h: what models cost, by a table in the format of LiteLLM's
// model_prices_and_context_window.json. data/prices.json is the built-in table.
#pragma once

#include "base/json.h"

// Tokens. No token is counted twice: `input` leaves out the cached ones.
typedef struct {
  int64_t input, output, cache_read, cache_write;
} TokenUsage;

void usage_add(TokenUsage *sum, TokenUsage part);
int64_t usage_prompt_tokens(TokenUsage usage);

// Dollars for a million tokens.
typedef struct {
  double input, output, cache_read, cache_write;
  // A longer prompt multiplies the prices of the whole request by the factors. 0 if none does.
  int64_t long_prompt_tokens;
  double long_input_factor, long_output_factor;
} Price;

double price_dollars(const Price *price, TokenUsage usage);

// Reads "INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]]". What is left out costs as much as it can.
bool price_parse(Price *out, const char *text, Error *err);

// A user's table. A file that is no such table is an input error.
const cJSON *price_read_table(Arena *arena, const char *path, Error *err);

// What a table says of one model.
typedef struct {
  Price price;
  int max_tokens;      // of one reply; 0 if the table does not say
  bool responses_only; // chat completions do not serve the model
} PriceListing;

// Looks in the user's `table`, which may be NULL, and then in the built-in one. `name` may have
// providers, a Bedrock region and a vendor before the model, and a date or a version after it.
bool price_find(PriceListing *out, const cJSON *table, const char *name);
