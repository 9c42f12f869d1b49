#include "search/llm/price.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/embed.h"
#include "base/file.h"

extern const EmbeddedFile price_files[];

#define INPUT_COST "input_cost_per_token"
#define OUTPUT_COST "output_cost_per_token"

// What Anthropic and OpenAI charge for writing to their caches, over the price of plain input.
static const double CACHE_WRITE_PREMIUM = 1.25;

void usage_add(TokenUsage *sum, TokenUsage part) {
  sum->input += part.input;
  sum->output += part.output;
  sum->cache_read += part.cache_read;
  sum->cache_write += part.cache_write;
}

int64_t usage_prompt_tokens(TokenUsage usage) {
  return usage.input + usage.cache_read + usage.cache_write;
}

double price_dollars(const Price *price, TokenUsage usage) {
  double prompt = usage.input * price->input + usage.cache_read * price->cache_read +
                  usage.cache_write * price->cache_write;
  double reply = usage.output * price->output;
  if (price->long_prompt_tokens && usage_prompt_tokens(usage) > price->long_prompt_tokens)
    return (prompt * price->long_input_factor + reply * price->long_output_factor) / 1e6;
  return (prompt + reply) / 1e6;
}

// How many prices were read; 0 if the text is anything but a short list of them.
static size_t read_prices(double *out, size_t room, const char *text) {
  for (size_t count = 0; count < room; text++) {
    char *end;
    double value = strtod(text, &end);
    if (end == text || !isfinite(value) || value < 0) return 0;
    out[count++] = value;
    text = end + strspn(end, " ");
    if (*text != ',') return *text ? 0 : count;
  }
  return 0;
}

bool price_parse(Price *out, const char *text, Error *err) {
  double given[4];
  size_t count = read_prices(given, COUNT(given), text);
  if (count < 2)
    return FAIL(err, ERROR_INPUT,
                "--price is `%s`, but it takes INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]] in dollars "
                "for a million tokens, such as 3,15",
                text);
  *out = (Price){.input = given[0],
                 .output = given[1],
                 .cache_read = count > 2 ? given[2] : given[0],
                 .cache_write = count > 3 ? given[3] : given[0] * CACHE_WRITE_PREMIUM};
  return true;
}

static bool is_price(const cJSON *member) {
  return member->string && (fnmatch("*put_cost_per_token*", member->string, 0) == 0 ||
                            fnmatch("cache_*_input_token_cost", member->string, 0) == 0);
}

const cJSON *price_read_table(Arena *arena, const char *path, Error *err) {
  Source source = {path, file_read_text(arena, path, 64 * MIB, err)};
  const cJSON *table = source.text ? json_parse(arena, source, err) : NULL;
  if (!table) return NULL;
  bool has_prices = false;
  JSON_EACH (entry, table) {
    JSON_EACH (member, entry) {
      if (!entry->string || !is_price(member) || cJSON_IsNull(member)) continue;
      has_prices = true;
      if (cJSON_IsNumber(member) && member->valuedouble >= 0 && member->valuedouble < 1) continue;
      source_error(err, source, json_locate_value(source.text, table, member),
                   "`%s` must be the dollars for one token, such as 3e-6", member->string);
      return NULL;
    }
  }
  if (has_prices) return table;
  return FAIL_NULL(err, ERROR_INPUT,
                   "%s holds no prices: it should read {\"MODEL\": {\"" INPUT_COST
                   "\": 3e-6, \"" OUTPUT_COST "\": 15e-6}}",
                   path);
}

// The members are named like input_cost_per_token_above_200k_tokens. The prices of the cache rise
// with that of the input.
static void read_long_prompt_price(Price *price, const cJSON *entry) {
  JSON_EACH (member, entry) {
    const char *name = member->string;
    bool is_input = fnmatch(INPUT_COST "_above_*k_tokens", name, 0) == 0;
    bool is_output = fnmatch(OUTPUT_COST "_above_*k_tokens", name, 0) == 0;
    if (!is_input && !is_output) continue;
    int64_t tokens = 1000 * (int64_t)(uint16_t)strtoul(name + strcspn(name, "123456789"), NULL, 10);
    if (!price->long_prompt_tokens || tokens < price->long_prompt_tokens)
      price->long_prompt_tokens = tokens;
    double *factor = is_input ? &price->long_input_factor : &price->long_output_factor;
    *factor = fmax(*factor, 1e6 * member->valuedouble / (is_input ? price->input : price->output));
  }
}

// LiteLLM gives a price of 0 where it knows none.
static bool read_listing(PriceListing *out, const cJSON *entry, double premium) {
  double input = json_number(entry, INPUT_COST, 0), output = json_number(entry, OUTPUT_COST, 0);
  if (input <= 0 || output <= 0) return false;
  Price price = {1e6 * input,
                 1e6 * output,
                 1e6 * json_number(entry, "cache_read_input_token_cost", input),
                 1e6 * json_number(entry, "cache_creation_input_token_cost", input),
                 .long_input_factor = 1,
                 .long_output_factor = 1};
  read_long_prompt_price(&price, entry);
  price.input *= premium, price.output *= premium;
  price.cache_read *= premium, price.cache_write *= premium;
  int64_t max_tokens = json_integer(entry, "max_output_tokens", 0);
  *out = (PriceListing){price, max_tokens > 0 ? (int)MIN(max_tokens, INT32_MAX) : 0,
                        text_equal(json_string(entry, "mode", ""), "responses")};
  return true;
}

// The model's name as its vendor writes it, and what Bedrock charges over the vendor's price.
static const char *vendors_name(double *premium, Arena *arena, const char *name) {
  static const char *const vendors[] = {"anthropic.", "openai."};
  // Any other ending names another model, whose price may differ.
  static const char *const endings[] = {"-v[0-9]:[0-9]", "-v[0-9]", "@*",
                                        "-20[0-9][0-9][01][0-9][0-3][0-9]",
                                        "-20[0-9][0-9]-[01][0-9]-[0-3][0-9]"};
  char *id = text_copy(arena, path_name(name));
  for (size_t i = 0; i < COUNT(vendors); i++) {
    char *vendor = strstr(id, vendors[i]);
    if (!vendor) continue;
    *premium = text_starts_with(id, "global.") ? 1 : text_starts_with(id, "us-gov.") ? 1.2 : 1.1;
    id = vendor + strlen(vendors[i]);
  }
  for (size_t i = 0; i < COUNT(endings); i++)
    for (char *end = id; *end; end++)
      if (fnmatch(endings[i], end, 0) == 0) *end = '\0';
  // OpenRouter writes 5.6 where Anthropic writes 5-6.
  for (char *dot; text_starts_with(id, "claude-") && (dot = strchr(id, '.'));) *dot = '-';
  return id;
}

static bool find_in(PriceListing *out, Arena *arena, const cJSON *table, const char *name) {
  for (const char *rest = name; *rest; rest = strchrnul(rest, '/')) {
    rest += *rest == '/';
    if (read_listing(out, json_get(table, rest), 1)) return true;
  }
  double premium = 1;
  const cJSON *entry = json_get(table, vendors_name(&premium, arena, name));
  return read_listing(out, entry, premium);
}

bool price_find(PriceListing *out, const cJSON *table, const char *name) {
  SCOPED Arena arena = {0};
  Error ignored;
  Source built_in = {"prices.json", embedded_text(price_files, "prices.json")};
  return find_in(out, &arena, table, name) ||
         find_in(out, &arena, json_parse(&arena, built_in, &ignored), name);
}
