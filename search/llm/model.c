#include "search/llm/model.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/source.h"
#include "search/llm/price.h"
#include "search/llm/protocol.h"

// Room for a long kernel after as much reasoning. A model that allows less says so, and gets less.
enum { DEFAULT_MAX_TOKENS = 16384 };
// A reasoning model can think for minutes before its first word.
enum { DEFAULT_TIMEOUT = 600 };

typedef struct {
  const char *name;
  const char *base_url;
  const char *key_variables[2]; // the first that is set counts
  ProtocolKind protocol;
  bool counts_completion;
  bool free; // it needs no key either
} Provider;

// The first also stands for any compatible server.
static const Provider providers[] = {
    {"openai", "https://api.openai.com/v1", {"OPENAI_API_KEY"}, .counts_completion = true},
    {"anthropic",
     "https://api.anthropic.com/v1",
     {"ANTHROPIC_API_KEY"},
     .protocol = PROTOCOL_ANTHROPIC},
    {"gemini",
     "https://generativelanguage.googleapis.com/v1beta/openai",
     {"GEMINI_API_KEY", "GOOGLE_API_KEY"},
     .protocol = PROTOCOL_OPENAI},
    {"openrouter",
     "https://openrouter.ai/api/v1",
     {"OPENROUTER_API_KEY"},
     .protocol = PROTOCOL_OPENAI},
    {"ollama", "http://localhost:11434/v1", {"OLLAMA_API_KEY"}, .free = true},
};

static const Provider *find_provider(Model *model, Arena *arena, bool has_url, Error *err) {
  Str prefix = {model->name, strcspn(model->name, "/")};
  const char *names[COUNT(providers)];
  for (size_t i = 0; i < COUNT(providers); i++) {
    names[i] = providers[i].name;
    if (!str_is(prefix, names[i]) || !model->name[prefix.size]) continue;
    model->id = model->name + prefix.size + 1;
    return &providers[i];
  }
  model->id = model->name;
  if (has_url) return &providers[0];
  error_set(err, ERROR_INPUT,
            "the model `%s` names no provider%s: start it with openai/, anthropic/, gemini/, "
            "openrouter/ or ollama/, or give --base-url",
            model->name, did_you_mean(arena, prefix, names, COUNT(names)));
  return NULL;
}

static bool read_key(Model *model, Arena *arena, const Provider *provider, Error *err) {
  model->key_variable = provider->key_variables[0];
  for (size_t i = 0; i < COUNT(provider->key_variables) && !model->key; i++) {
    const char *variable = provider->key_variables[i];
    const char *value = variable ? getenv(variable) : NULL;
    Str key = str_trim(str_of(value ? value : ""));
    if (!key.size) continue;
    model->key_variable = variable;
    model->key = str_copy(arena, key);
  }
  for (const char *c = model->key; c && *c; c++)
    if (iscntrl((unsigned char)*c))
      return FAIL(err, ERROR_INPUT, "%s holds a line break or another control character",
                  model->key_variable);
  return true;
}

// "" if the URL has no such part. CURLUPART_URL is the whole.
static const char *url_part(Arena *arena, CURLU *url, CURLUPart part) {
  char *text = NULL;
  curl_url_get(url, part, &text, 0);
  const char *copy = text_copy(arena, text ? text : "");
  curl_free(text);
  return copy;
}

static const char *url_with_path(Arena *arena, CURLU *url, const char *base, const char *path) {
  curl_url_set(url, CURLUPART_PATH, text_format(arena, "%s%s", base, path), 0);
  return url_part(arena, url, CURLUPART_URL);
}

static bool is_loopback(const char *host) {
  struct in_addr address;
  if (inet_pton(AF_INET, host, &address))
    return address.s_addr == INADDR_ANY || ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
  return strcasecmp(host, "localhost") == 0 || text_equal(host, "[::1]");
}

static void drop_suffix(char *text, const char *suffix) {
  if (text_ends_with(text, suffix)) text[strlen(text) - strlen(suffix)] = '\0';
}

// OpenAI's clients take a base with its version and Anthropic's one without, and people mix the
// two up. The likelier reading is tried first.
static void set_endpoints(Model *model, Arena *arena, CURLU *url) {
  const char *endpoint = protocol_of(model)->path;
  char *base = text_copy(arena, url_part(arena, url, CURLUPART_PATH));
  while (text_ends_with(base, "/")) drop_suffix(base, "/");
  drop_suffix(base, endpoint);
  model->url = url_with_path(arena, url, base, endpoint);
  if (strstr(base, "/v1")) return;
  const char *versioned = url_with_path(arena, url, text_format(arena, "%s/v1", base), endpoint);
  bool version_first = !*base || model->protocol == PROTOCOL_ANTHROPIC;
  model->other_url = version_first ? model->url : versioned;
  if (version_first) model->url = versioned;
}

static bool locate_server(Model *model, Arena *arena, const char *base_url, Error *err) {
  CURLU *url = must_allocate(curl_url());
  curl_url_set(url, CURLUPART_URL, str_copy(arena, str_trim(str_of(base_url))), 0);
  const char *scheme = url_part(arena, url, CURLUPART_SCHEME);
  const char *host = url_part(arena, url, CURLUPART_HOST);
  const char *port = url_part(arena, url, CURLUPART_PORT);
  model->server = text_format(arena, "%s://%s%s%s", scheme, host, *port ? ":" : "", port);
  model->loopback = is_loopback(host);
  set_endpoints(model, arena, url);
  curl_url_cleanup(url);
  // The message leaves the URL out, since it may hold a password.
  return text_equal(scheme, "http") || text_equal(scheme, "https") ||
         FAIL(err, ERROR_INPUT,
              "--base-url must be an http:// or https:// URL, such as http://localhost:8080/v1");
}

bool model_resolve(Model *out, Arena *arena, const ModelConfig *config, Error *err) {
  *out = (Model){.name = text_copy(arena, config->name),
                 .effort = config->effort ? text_copy(arena, config->effort) : NULL,
                 .max_tokens = config->max_tokens > 0 ? config->max_tokens : DEFAULT_MAX_TOKENS,
                 .timeout = config->timeout > 0 ? config->timeout : DEFAULT_TIMEOUT,
                 .price_given = config->price,
                 .backoff = 0.5};
  const Provider *provider = find_provider(out, arena, config->base_url, err);
  if (!provider) return false;
  if (!*out->id) return FAIL(err, ERROR_INPUT, "--model `%s` lacks the model's name", out->name);
  out->protocol = provider->protocol;
  out->needs_key = !config->base_url && !provider->free;
  out->counts_completion = !config->base_url && provider->counts_completion;
  out->marks_cache = text_starts_with(out->name, "openrouter/anthropic/");
  out->priced = config->price || provider->free || price_find(&out->price, out->id);
  if (config->price && !price_parse(&out->price, config->price, out->protocol, err)) return false;
  return locate_server(out, arena, config->base_url ? config->base_url : provider->base_url, err) &&
         read_key(out, arena, provider, err);
}

bool model_check_key(const Model *model, Error *err) {
  return model->key || !model->needs_key ||
         FAIL(err, ERROR_ENVIRONMENT, "%s needs a key: set %s", model->name, model->key_variable);
}

bool model_check_price(const Model *model, Error *err) {
  return model->priced ||
         FAIL(err, ERROR_INPUT,
              "the price of %s is unknown, so --max-cost cannot be kept: give --price INPUT,OUTPUT "
              "in dollars for a million tokens",
              model->name);
}

double model_dollars(const Model *model, Usage usage) {
  const Price *price = &model->price;
  return (usage.input * price->input + usage.output * price->output +
          usage.cache_read * price->cache_read + usage.cache_write * price->cache_write) /
         1e6;
}

int64_t model_guess_tokens(size_t bytes) {
  return (int64_t)(bytes + 2) / 3;
}

void usage_add(Usage *sum, Usage part) {
  sum->input += part.input;
  sum->output += part.output;
  sum->cache_read += part.cache_read;
  sum->cache_write += part.cache_write;
}
