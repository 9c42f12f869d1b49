// The workloads' file: a line of JSON each, which FlashInfer-Bench wraps in a trace.
#include <math.h>

#include "base/file.h"
#include "eval/problem/import/definition/parts.h"

enum { MAX_BYTES = 64 * MIB };

static const char *const from_names[FROM_COUNT] = {"random", "scalar", "safetensors", "custom"};

const cJSON *line_input(const Line *line, const Argument *argument) {
  return json_get(json_get(line->workload, "inputs"), argument->node->string);
}

From line_from(const Line *line, const Argument *argument) {
  const cJSON *input = line_input(line, argument);
  From implied = json_get(input, "value")  ? FROM_SCALAR
                 : json_get(input, "path") ? FROM_SAFETENSORS
                                           : FROM_RANDOM;
  const char *type = json_string(input, "type", from_names[implied]);
  From from = 0;
  while (from < FROM_COUNT && !text_equal(type, from_names[from])) from++;
  return from;
}

bool argument_is_scalar(const Argument *argument) {
  return argument->is_number && !argument->is_output && !argument->from[FROM_CUSTOM] &&
         !argument->from[FROM_SAFETENSORS] &&
         (!argument->from[FROM_RANDOM] || dtype_is_float(argument->dtype));
}

static bool check_axes(const Definition *d, Line *line) {
  Reader *reader = &line->reader;
  const cJSON *axes, *node;
  if (!reader_require(&axes, reader, line->workload, "axes") ||
      !reader_object(reader, axes, MAX_AXES))
    return false;
  cJSON_ArrayForEach (node, axes) {
    if (!definition_axis(d, str_of(node->string)))
      return REFUSE(reader, node, "is no axis of %s", d->path);
    if (!reader_size(&(int64_t){0}, reader, node)) return false;
  }
  EACH (axis, d->axes)
    if (axis->is_var && !reader_require(&node, reader, axes, axis->node->string)) return false;
  return true;
}

static bool check_input(const Definition *d, Line *line, Argument *argument) {
  Reader *reader = &line->reader;
  const cJSON *input = line_input(line, argument), *value = json_get(input, "value");
  const cJSON *place = input ? input : line->workload;
  From from = line_from(line, argument);
  if (!reader_object(reader, input, INT32_MAX)) return false;
  if (from == FROM_COUNT)
    return REFUSE(reader, json_get(input, "type"),
                  "must be \"random\", \"scalar\", \"safetensors\" or \"custom\"");
  if (from == FROM_SCALAR && !argument->is_number)
    return REFUSE(reader, place, "is a scalar, but the definition gives it a shape");
  if (from == FROM_SCALAR && !cJSON_IsBool(value) && !isfinite(cJSON_GetNumberValue(value)))
    return REFUSE(reader, place, "needs a `value`: a number, true or false");
  if (from == FROM_CUSTOM && !json_string(d->reader.root, "custom_inputs_entrypoint", NULL))
    return REFUSE(reader, place, "is custom, but the definition has no `custom_inputs_entrypoint`");
  bool is_first = line == d->lines.items, was_custom = argument->from[FROM_CUSTOM];
  argument->from[from] = true;
  return is_first || was_custom == (from == FROM_CUSTOM) ||
         REFUSE(reader, place,
                "makes `%s` custom in only some workloads, which kernelite cannot do",
                argument->node->string);
}

static bool check_inputs(Definition *d, Line *line) {
  Reader *reader = &line->reader;
  const cJSON *inputs, *node;
  if (!reader_require(&inputs, reader, line->workload, "inputs") ||
      !reader_object(reader, inputs, MAX_TENSORS))
    return false;
  cJSON_ArrayForEach (node, inputs) {
    if (!json_get(json_get(d->reader.root, "inputs"), node->string))
      return REFUSE(reader, node, "is no input of %s", d->path);
  }
  EACH (argument, d->arguments)
    if (!argument->is_output && !check_input(d, line, argument)) return false;
  return true;
}

static bool check_tolerance(Line *line) {
  Reader *reader = &line->reader;
  const cJSON *tolerance = json_get(line->workload, "tolerance");
  const cJSON *cap = json_get(tolerance, "max_error_cap");
  if (cap && !cJSON_IsNull(cap))
    return REFUSE(reader, cap, "caps the error, which kernelite's tolerance cannot do");
  return reader_object(reader, tolerance, INT32_MAX) &&
         reader_amount(&(double){0}, reader, json_get(tolerance, "max_atol")) &&
         reader_amount(&(double){0}, reader, json_get(tolerance, "max_rtol"));
}

// `text` has empty lines before it, so that a message names its own.
static bool read_line(Definition *d, Source text) {
  Line line;
  if (!definition_open(&line.reader, d->arena, text, d->reader.err)) return false;
  const cJSON *root = line.reader.root, *wrapped = json_get(root, "workload");
  const char *name = json_string(d->reader.root, "name", "");
  if (!text_equal(json_string(root, "definition", name), name)) return true;
  line.workload = wrapped ? wrapped : root;
  if (!d->lines.count) d->is_sol = !wrapped;
  PUSH(d->arena, d->lines, line);
  Line *added = &d->lines.items[d->lines.count - 1];
  return reader_object(&added->reader, wrapped, INT32_MAX) && check_axes(d, added) &&
         check_inputs(d, added) && check_tolerance(added);
}

bool definition_read_workloads(Definition *definition) {
  Arena *arena = definition->arena;
  Error *err = definition->reader.err;
  const char *name = json_string(definition->reader.root, "name", "");
  const char *path = definition_find_workloads(definition);
  if (!path)
    return FAIL(err, ERROR_INPUT,
                "%s has no workloads: put them in workload.jsonl beside it, or in "
                "workloads/%s.jsonl beside the folder `definitions`",
                definition->path, name);
  const char *text = file_read_text(arena, path, MAX_BYTES, err);
  if (!text) return false;
  Buffer before = {.arena = arena};
  for (Str line, rest = str_of(text); str_split(&line, &rest, '\n'); buffer_putc(&before, '\n')) {
    if (!str_trim(line).size) continue;
    if (before.size >= MAX_LINES)
      return FAIL(err, ERROR_INPUT, "%s has more than %d lines", path, MAX_LINES);
    Source padded = {path, text_format(arena, "%s%.*s", buffer_text(&before), STR_ARG(line))};
    if (!read_line(definition, padded)) return false;
  }
  return definition->lines.count ||
         FAIL(err, ERROR_INPUT, "%s has no workload of `%s`", path, name);
}
