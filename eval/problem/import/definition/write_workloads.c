// The workloads of a definition's problem.json, with the files that their fills name.
#include <math.h>

#include "base/file.h"
#include "eval/problem/import/definition/writer.h"

int64_t line_axis(const Line *line, const Dimension *axis) {
  return axis->is_var ? json_integer(json_get(line->workload, "axes"), axis->node->string, 0)
                      : json_integer(axis->node, "value", -1);
}

Tolerance line_tolerance(const Line *line) {
  const cJSON *given = json_get(line->workload, "tolerance");
  if (!json_get(given, "max_atol") && !json_get(given, "max_rtol")) return (Tolerance){NAN, NAN};
  return (Tolerance){json_number(given, "max_rtol", THEIR_TOLERANCE),
                     json_number(given, "max_atol", THEIR_TOLERANCE)};
}

void writer_add_tolerance(cJSON *owner, const char *key, Tolerance tolerance) {
  cJSON *object = cJSON_AddObjectToObject(owner, key);
  cJSON_AddNumberToObject(object, "rtol", tolerance.rtol);
  if (!isnan(tolerance.atol)) cJSON_AddNumberToObject(object, "atol", tolerance.atol);
}

bool argument_is_float_output(const Argument *argument) {
  return argument->is_output && dtype_is_float(argument->dtype);
}

void writer_add_parsed(Writer *w, cJSON *owner, const char *key, const char *json) {
  const cJSON *parsed = json_parse(w->arena, (Source){"", json}, &(Error){0});
  cJSON_AddItemToObject(owner, key, cJSON_Duplicate(parsed, true));
}

cJSON *writer_section(cJSON *owner, const char *key) {
  cJSON *found = cJSON_GetObjectItemCaseSensitive(owner, key);
  return found ? found : cJSON_AddObjectToObject(owner, key);
}

static double scalar_value(const Line *line, const Argument *argument) {
  const cJSON *input = line_input(line, argument);
  return json_number(input, "value", json_is_true(input, "value"));
}

void writer_add_scalar(Writer *w, cJSON *owner, const Line *line, const Argument *argument) {
  cJSON *scalars = writer_section(owner, "scalars");
  if (line_from(line, argument) == FROM_SCALAR)
    cJSON_AddNumberToObject(scalars, argument->name, scalar_value(line, argument));
  else
    writer_add_parsed(w, scalars, argument->name, "{\"dist\": \"normal\"}");
}

static bool has_shape(const Array *array, const Definition *d, const Line *line,
                      const Argument *argument) {
  const cJSON *shape = json_get(argument->node, "shape");
  if ((size_t)cJSON_GetArraySize(shape) != array->layout.rank) return false;
  const int64_t *dim = array->layout.dims;
  for (const cJSON *size = shape->child; size; size = size->next, dim++) {
    const Dimension *axis = definition_axis(d, str_of(size->valuestring));
    if (axis && line_axis(line, axis) >= 0 && line_axis(line, axis) != *dim) return false;
  }
  return true;
}

// Only the one tensor is kept, as a .npy file. The file that holds it lives in `scratch`.
static bool take_array(Str *out, Writer *w, Arena *scratch, Line *line, const Argument *argument) {
  Reader *reader = &line->reader;
  const cJSON *input = line_input(line, argument);
  const char *name = json_string(input, "path", ""), *key = json_string(input, "tensor_key", "");
  if (!*name || !*key) return REFUSE(reader, input, "needs a `path` and a `tensor_key`");
  const char *path = definition_find_blob(w->definition, name);
  if (!path)
    return REFUSE(reader, json_get(input, "path"),
                  "names a file that is not below the definition's folder, those above it, or "
                  "$FLASHINFER_TRACE_DIR");
  Str bytes;
  Array array;
  if (!file_read(&bytes, scratch, path, 2 * GIB, reader->err) ||
      !array_parse(&array, scratch, path, bytes, key, reader->err))
    return REFUSE(reader, json_get(input, "path"), "is of no use: %s", reader->err->message);
  if (array.dtype != argument->dtype || !has_shape(&array, w->definition, line, argument))
    return REFUSE(reader, input, "is %s %s in its file, which is not as the definition says",
                  dtype_info(array.dtype)->name,
                  layout_spell(w->arena, array.layout.dims, array.layout.rank));
  *out = array_to_npy(w->arena, &array);
  return (w->data_bytes += out->size) <= MAX_DATA_BYTES ||
         REFUSE(reader, input, "takes the workloads' files past the limit of %zu MiB",
                MAX_DATA_BYTES / MIB);
}

static bool write_file_fill(Writer *w, cJSON *workload, Line *line, const Argument *argument) {
  Arena scratch = {0};
  Attachment file = {.name = text_format(w->arena, "%s.%td.npy", argument->name,
                                         line - w->definition->lines.items)};
  bool ok = take_array(&file.bytes, w, &scratch, line, argument);
  arena_free(&scratch);
  PUSH(w->arena, w->out->data, file);
  cJSON_AddStringToObject(writer_section(writer_section(workload, "fill"), argument->name), "file",
                          file.name);
  return ok;
}

static bool write_input(Writer *w, cJSON *workload, Line *line, const Argument *argument) {
  const Line *first = w->definition->lines.items;
  From from = line_from(line, argument);
  if (from == FROM_SAFETENSORS) return write_file_fill(w, workload, line, argument);
  if (from == FROM_SCALAR && !argument_is_scalar(argument))
    writer_add_parsed(w, writer_section(workload, "fill"), argument->name,
                      text_format(w->arena, "{\"dist\": \"normal\", \"mean\": %.17g, \"std\": 0}",
                                  scalar_value(line, argument)));
  if (argument_is_scalar(argument) &&
      (from != line_from(first, argument) ||
       scalar_value(line, argument) != scalar_value(first, argument)))
    writer_add_scalar(w, workload, line, argument);
  return true;
}

static bool write_workload(Writer *w, cJSON *workload, Line *line) {
  const Definition *d = w->definition;
  EACH (axis, d->axes)
    if (axis->is_var) cJSON_AddNumberToObject(workload, axis->name, (double)line_axis(line, axis));
  Tolerance tolerance = line_tolerance(line);
  if (isnan(tolerance.rtol)) tolerance = (Tolerance){THEIR_TOLERANCE, THEIR_TOLERANCE};
  bool is_tighter = tolerance.rtol < w->loosest.rtol || tolerance.atol < w->loosest.atol;
  EACH (argument, d->arguments) {
    if (!argument->is_output && !write_input(w, workload, line, argument)) return false;
    if (argument_is_float_output(argument) && is_tighter)
      writer_add_tolerance(writer_section(workload, "tolerance"), argument->name, tolerance);
  }
  return true;
}

// Of too many, an even spread is timed. Where no other shape is drawn, more are checked.
bool writer_add_workloads(Writer *w) {
  size_t count = w->definition->lines.count, timed = MIN(count, MAX_WORKLOADS);
  cJSON *workloads = cJSON_AddArrayToObject(w->root, "workloads");
  cJSON *checks =
      count > timed && w->listed_only ? cJSON_AddArrayToObject(w->root, "checks") : NULL;
  for (size_t i = 0, taken = 0; i < count; i++) {
    bool is_timed = i * timed >= taken * count;
    taken += is_timed;
    if (!is_timed && (!checks || cJSON_GetArraySize(checks) == MAX_WORKLOADS)) continue;
    cJSON *workload = json_append_object(is_timed ? workloads : checks);
    if (!write_workload(w, workload, &w->definition->lines.items[i])) return false;
  }
  return true;
}
