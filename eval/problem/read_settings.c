// What a problem sets and a workload may override: fills, tolerances and scalars.
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "eval/problem/reader.h"

enum { MAX_SCALARS = 64 };

static bool find_data(Str *out, Reader *reader, const cJSON *file) {
  Problem *problem = reader->problem;
  const char *name = file->valuestring;
  size_t used = 0;
  for (size_t i = 0; i < problem->data.count; i++) {
    *out = problem->data.items[i].bytes;
    if (text_equal(problem->data.items[i].name, name)) return true;
    used += out->size;
  }
  if (name[0] == '/' || text_starts_with(name, "../") || strstr(name, "/../"))
    return REFUSE(reader, file, "must name a file inside the problem's folder");
  if (!reader->on_disk) return REFUSE(reader, file, "names a file that the problem does not hold");
  const char *path = path_join(reader->arena, problem->folder, name);
  if (!file_read(out, reader->arena, path, MAX_DATA_BYTES - used, reader->err))
    return REFUSE(reader, file, "is of no use: %s", reader->err->message);
  PUSH(reader->arena, problem->data, (Attachment){name, *out});
  return true;
}

static bool read_file_fill(FillSpec *out, Reader *reader, const cJSON *node) {
  const cJSON *file = json_get(node, "file");
  const char *name = "", *key = NULL;
  Str bytes = {0};
  if (!reader_fields(reader, node, FIELDS("file", "key")) || !reader_text(&name, reader, file) ||
      !reader_text(&key, reader, json_get(node, "key")) || !find_data(&bytes, reader, file))
    return false;
  Array *array = NEW(reader->arena, Array, 1);
  out->array = array;
  return array_parse(array, reader->arena, name, bytes, key, reader->err) ||
         REFUSE(reader, file, "is of no use: %s", reader->err->message);
}

static bool read_fill(FillSpec *out, Reader *reader, const cJSON *node) {
  if (!node) return true;
  *out = (FillSpec){.given = true};
  if (json_get(node, "file")) return read_file_fill(out, reader, node);
  const cJSON *dist;
  if (!reader_fields(reader, node, FIELDS("dist", "mean", "std", "low", "high", "file")) ||
      !reader_require(&dist, reader, node, "dist"))
    return false;
  bool uniform = text_equal(json_string(node, "dist", ""), "uniform");
  if (!uniform && !text_equal(json_string(node, "dist", ""), "normal"))
    return REFUSE(reader, dist, "must be \"normal\" or \"uniform\"");
  out->distribution = uniform ? FILL_UNIFORM : FILL_NORMAL;
  const char *first = uniform ? "low" : "mean", *second = uniform ? "high" : "std";
  return reader_fields(reader, node, FIELDS("dist", first, second)) &&
         reader_expr(&out->first, reader, json_get(node, first), &reader->numbers) &&
         reader_expr(&out->second, reader, json_get(node, second), &reader->numbers);
}

static bool read_tolerance(Tolerance *out, Reader *reader, const cJSON *node) {
  return !node || (reader_fields(reader, node, FIELDS("rtol", "atol")) &&
                   reader_amount(&out->rtol, reader, json_get(node, "rtol")) &&
                   reader_amount(&out->atol, reader, json_get(node, "atol")));
}

static bool read_scalar(ScalarSpec *out, Reader *reader, const cJSON *node) {
  if (!node) return true;
  *out = (ScalarSpec){0};
  if (!cJSON_IsObject(node)) return reader_expr(&out->value, reader, node, &reader->numbers);
  const cJSON *fill = json_get(node, "fill") && !node->child->next ? node->child : node;
  if (json_get(fill, "file")) return REFUSE(reader, node, "cannot come from a file");
  return read_fill(&out->fill, reader, fill);
}

bool read_scalars(Reader *reader, const cJSON *scalars) {
  Problem *problem = reader->problem;
  if (!reader_object(reader, scalars, MAX_SCALARS)) return false;
  reader->numbers = scope_copy(reader->arena, &reader->axes);
  problem->settings.scalars = NEW(reader->arena, ScalarSpec, MAX_SCALARS);
  const cJSON *member;
  cJSON_ArrayForEach (member, scalars) {
    ScalarSpec *spec = &problem->settings.scalars[problem->scalars.count];
    if (!reader_claim(reader, member) || !read_scalar(spec, reader, member)) return false;
    PUSH(reader->arena, problem->scalars, member->string);
    scope_set(reader->arena, &reader->numbers, member->string, value_integer(0));
  }
  return true;
}

static bool read_tensor_settings(Reader *reader, const cJSON *root, size_t index) {
  const Tensor *tensor = &reader->problem->tensors.items[index];
  const char *section = tensor->access == ACCESS_OUTPUT ? "outputs" : "inputs";
  const cJSON *node = json_get(json_get(root, section), tensor->name);
  Tolerance *tolerance = &reader->problem->settings.tolerances[index];
  FillSpec *fill = &reader->problem->settings.fills[index];
  *tolerance = (Tolerance){NAN, NAN};
  if (!read_tolerance(tolerance, reader, json_get(root, "tolerance")) ||
      !read_tolerance(tolerance, reader, json_get(node, "tolerance")) ||
      !read_fill(fill, reader, json_get(node, "fill")))
    return false;
  return fill->given || tensor->access == ACCESS_OUTPUT || dtype_is_float(tensor->dtype) ||
         REFUSE(reader, node,
                "holds integers, so it needs a `fill`, such as "
                "{\"dist\": \"uniform\", \"low\": 0, \"high\": 2}");
}

bool read_settings(Reader *reader, const cJSON *root) {
  Problem *problem = reader->problem;
  problem->settings.fills = NEW(reader->arena, FillSpec, problem->tensors.count);
  problem->settings.tolerances = NEW(reader->arena, Tolerance, problem->tensors.count);
  for (size_t i = 0; i < problem->tensors.count; i++)
    if (!read_tensor_settings(reader, root, i)) return false;
  return true;
}

// A workload's `fill` or `tolerance` is one for all, or else an object of them by tensor.
static bool is_by_tensor(const cJSON *node) {
  return cJSON_IsObject(node) && cJSON_IsObject(node->child);
}

static bool check_tensor_names(Reader *reader, const cJSON *node, Access excluded) {
  if (!is_by_tensor(node)) return true;
  Texts names = {0};
  for (size_t i = 0; i < reader->problem->tensors.count; i++) {
    const Tensor *tensor = &reader->problem->tensors.items[i];
    if (tensor->access != excluded) PUSH(reader->arena, names, tensor->name);
  }
  PUSH(reader->arena, names, NULL);
  return reader_fields(reader, node, names.items);
}

static bool override_tensors(Settings *out, Reader *reader, const cJSON *workload) {
  const cJSON *fill = json_get(workload, "fill"), *tolerance = json_get(workload, "tolerance");
  if (!check_tensor_names(reader, fill, ACCESS_OUTPUT) ||
      !check_tensor_names(reader, tolerance, ACCESS_INPUT))
    return false;
  for (size_t i = 0; i < reader->problem->tensors.count; i++) {
    const Tensor *tensor = &reader->problem->tensors.items[i];
    const cJSON *common =
        tensor->access != ACCESS_OUTPUT && dtype_is_float(tensor->dtype) ? fill : NULL;
    if (!read_fill(&out->fills[i], reader,
                   is_by_tensor(fill) ? json_get(fill, tensor->name) : common) ||
        !read_tolerance(&out->tolerances[i], reader,
                        is_by_tensor(tolerance) ? json_get(tolerance, tensor->name) : tolerance))
      return false;
  }
  return true;
}

static bool override_scalars(Settings *out, Reader *reader, const cJSON *scalars) {
  const Texts *names = &reader->problem->scalars;
  const char **known = NEW(reader->arena, const char *, names->count + 1);
  for (size_t i = 0; i < names->count; i++) {
    known[i] = names->items[i];
    if (!read_scalar(&out->scalars[i], reader, json_get(scalars, known[i]))) return false;
  }
  return !scalars || reader_fields(reader, scalars, known);
}

bool read_overrides(Settings *out, Reader *reader, const cJSON *workload) {
  const Problem *problem = reader->problem;
  const Settings *base = &problem->settings;
  size_t tensors = problem->tensors.count;
  *out = (Settings){
      arena_copy(reader->arena, base->fills, tensors * sizeof(FillSpec)),
      arena_copy(reader->arena, base->tolerances, tensors * sizeof(Tolerance)),
      arena_copy(reader->arena, base->scalars, problem->scalars.count * sizeof(ScalarSpec)),
  };
  return override_tensors(out, reader, workload) &&
         override_scalars(out, reader, json_get(workload, "scalars"));
}
