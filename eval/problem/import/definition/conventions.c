// SOL-ExecBench gives a random input values that suit its name, and its references count on them.
// Where it gives a constant, these vary around that, so that a kernel must read the input.
#include "eval/problem/import/definition/conventions.h"

#include <ctype.h>
#include <regex.h>
#include <string.h>

#define NORMAL(mean, std) "{\"dist\": \"normal\", \"mean\": " #mean ", \"std\": " #std "}"
#define UNIFORM(low, high) "{\"dist\": \"uniform\", \"low\": " #low ", \"high\": " #high "}"

typedef enum { ANY, MATRIX, SQUARE } TensorForm;

// The first that fits counts. A pattern is matched against "name: description".
static const struct {
  const char *pattern;
  TensorForm form;
  InputConvention convention;
} conventions[] = {
    {"^[^:]*norm[0-9]*_weight:", ANY, {NORMAL(1, 0.1), NULL}},
    {"^[^:]*norm[0-9]*_bias:", ANY, {NORMAL(0, 0.1), NULL}},
    {"^(attention|causal)_mask:|attention mask.*causal|causal.*attention mask",
     SQUARE,
     {NORMAL(0, 1), "causal"}},
    {"^(x|text|aspect_ratio|drop|attention)_mask:|"
     "^[^:]*_mask:.*(binary|\\{0, 1\\}|0 or 1|1\\.0 for valid|0\\.0 for masked)",
     ANY,
     {NORMAL(0, 1), "binary"}},
    {"^(rope_(cos|sin)|(cos|sin)(_cached)?):", ANY, {UNIFORM(-1, 1), NULL}},
    {"^([^:]*_)?(rstd|std|var|variance)[0-9]*:", ANY, {UNIFORM(0.1, 2), NULL}},
    {"^A_cumsum:", ANY, {UNIFORM(-0.1, 0), "cumulative"}},
    {"^A_log:", ANY, {UNIFORM(-5, -1), NULL}},
    {"^A:", ANY, {UNIFORM(-1, -0.001), NULL}},
    {"^g:", ANY, {UNIFORM(-5, 0), NULL}},
    {"^(attn|attention|routing)_weights:|: .*(softmax.*output|output.*softmax)",
     ANY,
     {NORMAL(0, 1), "softmax"}},
    {"^(weight|[^:]*_(weights?|projs?|weight_matrix))[0-9]*:",
     MATRIX,
     {"{\"dist\": \"normal\", \"std\": \"1 / sqrt(max(LAST, 1))\"}", NULL}},
};

static bool matches(const char *pattern, const char *text) {
  regex_t compiled;
  // The patterns are sound, so only memory can fail.
  if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0) must_allocate(NULL);
  bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
  regfree(&compiled);
  return found;
}

InputConvention definition_convention(const BenchDefinition *definition,
                                      const BenchArgument *argument) {
  enum { LONGEST_DESCRIPTION = 1000 };
  if (!definition->is_sol || !argument->from[FROM_RANDOM] || argument->is_number ||
      !dtype_is_float(argument->dtype) || dtype_info(argument->dtype)->size < 2)
    return (InputConvention){0};
  char *text = text_format(definition->arena, "%s: %.*s", argument->node->string,
                           LONGEST_DESCRIPTION, json_string(argument->node, "description", ""));
  for (char *at = text + strlen(argument->node->string); *at; at++)
    *at = (char)tolower((unsigned char)*at);
  const cJSON *shape = json_get(argument->node, "shape");
  int rank = cJSON_GetArraySize(shape);
  const char *last =
      rank > 1 ? definition_size(definition, cJSON_GetArrayItem(shape, rank - 1)) : "";
  TensorForm form =
      rank < 2                                                                             ? ANY
      : text_equal(last, definition_size(definition, cJSON_GetArrayItem(shape, rank - 2))) ? SQUARE
                                                                                           : MATRIX;
  for (size_t i = 0; i < COUNT(conventions); i++) {
    if (conventions[i].form > form || !matches(conventions[i].pattern, text)) continue;
    InputConvention found = conventions[i].convention;
    const char *hole = strstr(found.fill, "LAST");
    if (hole)
      found.fill = text_format(definition->arena, "%.*s%s%s", (int)(hole - found.fill), found.fill,
                               last, hole + strlen("LAST"));
    if (argument->from[FROM_SAFETENSORS]) found.shaping = NULL; // it would spoil those
    return found;
  }
  return (InputConvention){0};
}
