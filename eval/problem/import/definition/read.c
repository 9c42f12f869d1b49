// The definition's own file. Like its projects, it passes over fields that it does not know.
#include <ctype.h>
#include <string.h>

#include "eval/problem/import/definition/parts.h"
#include "eval/problem/scan.h"

// By problem.json, by directives, or by Python for the name of a parameter.
static const char *const reserved[] = {
    "sm_count", "arch", "occupancy", "true",   "false", "nullptr", "if",   "seed", "and",  "as",
    "class",    "def",  "del",       "for",    "from",  "global",  "in",   "is",   "not",  "or",
    "lambda",   "pass", "with",      "return", "else",  "import",  "None", "True", "False"};
static const char *const reserved_for_axes[] = {"weight", "scalars", "fill", "tolerance"};

static bool is_among(const char *name, const char *const *names, size_t count) {
  return texts_contain((Texts){(const char **)names, count, count}, name);
}

static const char *claim(Definition *d, const char *wanted, bool is_axis) {
  char *name = text_format(d->arena, "%s%s", isdigit((unsigned char)*wanted) ? "_" : "", wanted);
  for (char *at = name; *at; at++)
    if (!isalnum((unsigned char)*at)) *at = '_';
  while (!*name || texts_contain(d->names, name) || is_among(name, reserved, COUNT(reserved)) ||
         (is_axis && is_among(name, reserved_for_axes, COUNT(reserved_for_axes))))
    name = text_format(d->arena, "%s_", name);
  PUSH(d->arena, d->names, name);
  return name;
}

Dimension *definition_axis(const Definition *definition, Str name) {
  EACH (axis, definition->axes)
    if (str_is(name, axis->node->string)) return axis;
  return NULL;
}

static bool require_text(const char **out, Reader *reader, const cJSON *object, const char *key) {
  const cJSON *node;
  *out = "";
  return reader_require(&node, reader, object, key) && reader_text(out, reader, node) &&
         (**out || REFUSE(reader, node, "is empty"));
}

static bool read_axis(Definition *d, Dimension *axis) {
  Reader *reader = &d->reader;
  const cJSON *node = axis->node, *value = json_get(node, "value");
  const char *type = value ? "const" : json_get(node, "expression") ? "expr" : "var", *expression;
  if (!reader_object(reader, node, INT32_MAX) ||
      !reader_text(&type, reader, json_get(node, "type")))
    return false;
  axis->is_var = text_equal(type, "var");
  if (axis->is_var) return true;
  if (text_equal(type, "const"))
    return reader_require(&value, reader, node, "value") &&
           reader_size(&(int64_t){0}, reader, value);
  if (!text_equal(type, "expr"))
    return REFUSE(reader, json_get(node, "type"), "must be \"const\", \"var\" or \"expr\"");
  if (!require_text(&expression, reader, node, "expression")) return false;
  axis->formula = definition_translate(d, expression);
  return axis->formula ||
         REFUSE(reader, json_get(node, "expression"),
                "must be arithmetic over the axes, with no power but of 2 or up to the 8th");
}

static bool read_dimensions(Definition *d) {
  const cJSON *axes, *node;
  if (!reader_require(&axes, &d->reader, d->reader.root, "axes") ||
      !reader_object(&d->reader, axes, MAX_AXES))
    return false;
  cJSON_ArrayForEach (node, axes) {
    PUSH(d->arena, d->axes, (Dimension){node, .name = claim(d, node->string, true)});
  }
  EACH (axis, d->axes)
    if (!read_axis(d, axis)) return false;
  return true;
}

const char *definition_size(const Definition *definition, const cJSON *entry) {
  const char *text = cJSON_IsString(entry) ? entry->valuestring : "";
  const Dimension *axis = definition_axis(definition, str_of(text));
  if (axis) return axis->name;
  if (!*text || text[strspn(text, "0123456789")]) return NULL;
  while (text[0] == '0' && text[1]) text++; // which would be octal
  return text;
}

static bool read_argument(Definition *d, const cJSON *node, bool is_output) {
  Reader *reader = &d->reader;
  Argument argument = {node, claim(d, node->string, false), .is_output = is_output};
  const cJSON *shape, *size;
  const char *dtype;
  if (!reader_object(reader, node, INT32_MAX) || !require_text(&dtype, reader, node, "dtype") ||
      !reader_require(&shape, reader, node, "shape"))
    return false;
  if (!dtype_parse(&argument.dtype, str_of(dtype)))
    return REFUSE(reader, json_get(node, "dtype"), "is `%s`, a dtype that kernelite lacks%s", dtype,
                  text_starts_with(dtype, "float4") ? "" : dtype_hint(d->arena, str_of(dtype)));
  argument.is_number = cJSON_IsNull(shape);
  if (!argument.is_number && !reader_array(reader, shape, MAX_RANK)) return false;
  cJSON_ArrayForEach (size, shape) {
    if (!definition_size(d, size)) return REFUSE(reader, size, "must be the name of an axis");
  }
  if (is_output && json_get(json_get(reader->root, "inputs"), node->string))
    return REFUSE(reader, node, "has the name of an input");
  PUSH(d->arena, d->arguments, argument);
  return true;
}

static bool read_arguments(Definition *d, const char *key, bool are_outputs) {
  const cJSON *all, *node;
  if (!reader_require(&all, &d->reader, d->reader.root, key) ||
      !reader_object(&d->reader, all, MAX_TENSORS / 2))
    return false;
  cJSON_ArrayForEach (node, all) {
    if (!read_argument(d, node, are_outputs)) return false;
  }
  return all->child || !are_outputs || REFUSE(&d->reader, all, "is empty");
}

static bool mentions(const char *formula, const char *name) {
  for (const char *at = formula; *at;) {
    Str word = scan_name(&at);
    if (str_is(word, name)) return true;
    at += !word.size && *at;
  }
  return false;
}

// `len_indptr == batch + 1` makes a derived axis, so that no drawn shape has to guess it.
static bool derive_axis(Definition *d, const char *constraint) {
  Dimension *axis = definition_axis(d, scan_name(&constraint));
  if (!axis || !axis->is_var || axis->formula || !scan_token(&constraint, "==") ||
      strpbrk(constraint, "<>=") || mentions(constraint, "and") || mentions(constraint, "or"))
    return false;
  const char *formula = definition_translate(d, constraint);
  EACH (other, d->axes)
    if (!formula || ((other == axis || other->formula) && mentions(formula, other->name)))
      return false;
  axis->formula = formula;
  return true;
}

static bool read_constraints(Definition *d) {
  const cJSON *node, *all = json_get(d->reader.root, "constraints");
  if (cJSON_IsNull(all)) return true;
  if (!reader_array(&d->reader, all, MAX_AXES)) return false;
  cJSON_ArrayForEach (node, all) {
    const char *text = "";
    if (!reader_text(&text, &d->reader, node)) return false;
    const char *ours = definition_translate(d, text);
    if (!ours) PUSH(d->arena, d->promises, text);
    if (ours && !derive_axis(d, text)) PUSH(d->arena, d->constraints, ours);
  }
  return true;
}

static bool defines(Arena *arena, const char *source, const char *function) {
  for (Str line, rest = str_of(source); str_split(&line, &rest, '\n');) {
    const char *at = str_copy(arena, line);
    if (text_starts_with(at, "def") && scan_word(&at, "def") && scan_word(&at, function))
      return true;
  }
  return false;
}

// What their harnesses do, and ours cannot. A field has the feature if it holds `words`.
static const struct {
  const char *field, *words, *feature;
} foreign[] = {
    {"op_type", "sampling", "is judged by a statistical check of its samples"},
    {"name", "sampling_from_probs", "is judged by a statistical check of its samples"},
    {"name", "dsa_topk_indexer", "is judged by a check of FlashInfer-Bench's own"},
    {"reference", "torch.distributed", "runs on several GPUs"},
    {"reference", "from torch import distributed", "runs on several GPUs"},
    {"reference", "cuda:1", "runs on several GPUs"},
};

static bool read_reference(Definition *d) {
  Reader *reader = &d->reader;
  const cJSON *root = reader->root, *entry = json_get(root, "custom_inputs_entrypoint");
  const char *source, *function = NULL;
  if (!require_text(&source, reader, root, "reference") ||
      !reader_text(&function, reader, cJSON_IsNull(entry) ? NULL : entry))
    return false;
  for (size_t i = 0; i < COUNT(foreign); i++)
    if (strstr(json_string(root, foreign[i].field, ""), foreign[i].words))
      return REFUSE(reader, json_get(root, foreign[i].field),
                    "has `%s`: such an operator %s, which kernelite cannot do", foreign[i].words,
                    foreign[i].feature);
  if (!defines(d->arena, source, "run"))
    return REFUSE(reader, json_get(root, "reference"), "defines no function `run`");
  return !function || (is_name(function) && defines(d->arena, source, function)) ||
         REFUSE(reader, entry, "names no function of the reference");
}

bool definition_read(Definition *definition) {
  const char *name;
  return require_text(&name, &definition->reader, definition->reader.root, "name") &&
         read_dimensions(definition) && read_arguments(definition, "inputs", false) &&
         read_arguments(definition, "outputs", true) && read_constraints(definition) &&
         read_reference(definition);
}
