#include "eval/problem/import/definition/spec.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"

BenchAxis *definition_axis(const BenchDefinition *definition, Str name) {
  EACH (axis, definition->axes)
    if (str_is(name, axis->node->string)) return axis;
  return NULL;
}

const char *definition_size(const BenchDefinition *definition, const cJSON *entry) {
  const char *text = cJSON_IsString(entry) ? entry->valuestring : "";
  const BenchAxis *axis = definition_axis(definition, str_of(text));
  if (axis) return axis->name;
  if (!*text || text[strspn(text, "0123456789")]) return NULL;
  while (text[0] == '0' && text[1]) text++; // which would be octal
  return text;
}

static const char *const from_names[FROM_COUNT] = {"random", "scalar", "safetensors", "custom"};

const cJSON *line_input(const BenchWorkload *line, const BenchArgument *argument) {
  return json_get(json_get(line->workload, "inputs"), argument->node->string);
}

BenchInputKind line_from(const BenchWorkload *line, const BenchArgument *argument) {
  const cJSON *input = line_input(line, argument);
  BenchInputKind implied = json_get(input, "value")  ? FROM_SCALAR
                           : json_get(input, "path") ? FROM_SAFETENSORS
                                                     : FROM_RANDOM;
  const char *type = json_string(input, "type", from_names[implied]);
  return str_index(str_of(type), from_names, FROM_COUNT);
}

bool argument_is_scalar(const BenchArgument *argument) {
  return argument->is_number && !argument->is_output && !argument->from[FROM_CUSTOM] &&
         !argument->from[FROM_SAFETENSORS] &&
         (!argument->from[FROM_RANDOM] || dtype_is_float(argument->dtype));
}

enum { MAX_DEPTH = 3, MAX_ANCESTORS = 6 };

const char *path_parent(Arena *arena, const char *path) {
  const char *name = path_name(path);
  if (text_equal(name, ".") || text_equal(name, "..")) return path_join(arena, path, "..");
  return name == path ? "." : name == path + 1 ? "/" : str_copy(arena, str_between(path, name - 1));
}

static const char *search(Arena *arena, const char *folder, const char *name, int depth) {
  const char *path = path_join(arena, folder, name);
  if (file_exists(path)) return path;
  Texts names = {0};
  if (!depth || !folder_exists(folder) || !folder_list(&names, arena, folder, &(Error){0}))
    return NULL;
  path = NULL;
  for (size_t i = 0; !path && i < names.count; i++)
    path = search(arena, path_join(arena, folder, names.items[i]), name, depth - 1);
  return path;
}

const char *definition_find_workloads(const BenchDefinition *definition) {
  Arena *arena = definition->arena;
  const char *folder = path_parent(arena, definition->path);
  const char *own = text_format(arena, "%sl", path_name(definition->path));
  const char *named =
      text_format(arena, "%s.jsonl", json_string(definition->reader.root, "name", ""));
  const char *path = search(arena, folder, own, 0);
  if (!path) path = search(arena, folder, "workload.jsonl", 0);
  for (int up = 0; !path && up < MAX_DEPTH; up++, folder = path_parent(arena, folder)) {
    const char *workloads = path_join(arena, path_parent(arena, folder), "workloads");
    if (!text_equal(path_real_name(arena, folder), DEFINITIONS_FOLDER)) continue;
    path = search(arena, workloads, own, MAX_DEPTH);
    if (!path) path = search(arena, workloads, named, MAX_DEPTH);
  }
  return path;
}

// A path may repeat the last folders of the root that it starts from.
static const char *find_below(Arena *arena, const char *root, const char *path) {
  for (const char *rest = path; rest; rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : NULL) {
    const char *found = path_join(arena, root, rest);
    if (file_exists(found)) return found;
  }
  return NULL;
}

const char *definition_find_blob(const BenchDefinition *definition, const char *path) {
  Arena *arena = definition->arena;
  if (*path == '/') return file_exists(path) ? path : NULL;
  const char *root = definition->path, *found = NULL, *traces = getenv("FLASHINFER_TRACE_DIR");
  for (int up = 0; !found && up < MAX_ANCESTORS; up++)
    found = find_below(arena, root = path_parent(arena, root), path);
  return found || !traces ? found : find_below(arena, traces, path);
}
