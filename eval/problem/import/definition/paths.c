#include "eval/problem/import/definition/paths.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"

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
