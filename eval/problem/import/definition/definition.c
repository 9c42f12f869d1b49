// Where a definition's files lie, in either project's layout.
#include "eval/problem/import/definition/definition.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "eval/problem/import/definition/parts.h"

#define SOL_FILE "definition.json"
#define COLLECTION "definitions"

enum { MAX_DEPTH = 3, MAX_ANCESTORS = 6 };

static const char *parent_of(Arena *arena, const char *path) {
  const char *name = path_name(path);
  if (text_equal(name, ".") || text_equal(name, "..")) return path_join(arena, path, "..");
  return name == path ? "." : name == path + 1 ? "/" : str_copy(arena, str_between(path, name - 1));
}

static const char *file_of(Arena *arena, const char *path) {
  return folder_exists(path) ? path_join(arena, path, SOL_FILE) : path;
}

bool definition_is_collection(const char *path) {
  Arena arena = {0};
  bool is = folder_exists(path) &&
            (text_equal(path_real_name(&arena, path), COLLECTION) ||
             text_equal(path_real_name(&arena, path_join(&arena, path, "..")), COLLECTION));
  arena_free(&arena);
  return is;
}

static bool looks_like_one(Arena *arena, const char *path) {
  if (folder_exists(path))
    return file_exists(file_of(arena, path)) &&
           !file_exists(path_join(arena, path, "problem.json"));
  const char *name = path_name(path);
  if (!text_ends_with(name, ".json") || text_equal(name, "problem.json") || !file_exists(path))
    return false;
  if (text_equal(name, SOL_FILE) || definition_is_collection(parent_of(arena, path))) return true;
  const char *text = file_read_text(arena, path, MAX_DEFINITION_BYTES, &(Error){0});
  return text && strstr(text, "\"axes\"") && strstr(text, "\"reference\"");
}

static bool recognises(const char *path) {
  Arena arena = {0};
  bool is = looks_like_one(&arena, path);
  arena_free(&arena);
  return is;
}

static const char *name_of(Arena *arena, const char *path) {
  const char *file = file_of(arena, path), *name = path_name(file);
  return text_equal(name, SOL_FILE) ? path_real_name(arena, parent_of(arena, file))
                                    : str_copy(arena, (Str){name, strlen(name) - strlen(".json")});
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

const char *definition_find_workloads(const Definition *definition) {
  Arena *arena = definition->arena;
  const char *folder = parent_of(arena, definition->path);
  const char *own = text_format(arena, "%sl", path_name(definition->path));
  const char *named =
      text_format(arena, "%s.jsonl", json_string(definition->reader.root, "name", ""));
  const char *path = search(arena, folder, own, 0);
  if (!path) path = search(arena, folder, "workload.jsonl", 0);
  for (int up = 0; !path && up < MAX_DEPTH; up++, folder = parent_of(arena, folder)) {
    const char *workloads = path_join(arena, parent_of(arena, folder), "workloads");
    if (!text_equal(path_real_name(arena, folder), COLLECTION)) continue;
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

const char *definition_find_blob(const Definition *definition, const char *path) {
  Arena *arena = definition->arena;
  if (*path == '/') return file_exists(path) ? path : NULL;
  const char *root = definition->path, *found = NULL, *traces = getenv("FLASHINFER_TRACE_DIR");
  for (int up = 0; !found && up < MAX_ANCESTORS; up++)
    found = find_below(arena, root = parent_of(arena, root), path);
  return found || !traces ? found : find_below(arena, traces, path);
}

bool definition_open(Reader *out, Arena *arena, Source source, Error *err) {
  Problem *holder = NEW(arena, Problem, 1);
  holder->json = source;
  *out = (Reader){arena, holder, json_parse(arena, source, err), .err = err};
  return out->root && reader_object(out, out->root, INT32_MAX);
}

static bool convert(ProblemFiles *out, Importer *importer, const char *path, Error *err) {
  Arena *arena = importer->arena;
  Definition definition = {arena, .path = file_of(arena, path)};
  Source source = {definition.path,
                   file_read_text(arena, definition.path, MAX_DEFINITION_BYTES, err)};
  if (!source.text || !definition_open(&definition.reader, arena, source, err) ||
      !definition_read(&definition) || !definition_read_workloads(&definition) ||
      !definition_write_json(out, &definition))
    return false;
  definition_write_python(out, &definition);
  return true;
}

const ImportFormat definition_format = {recognises, convert, .name = name_of};
