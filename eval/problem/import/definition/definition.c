#include "eval/problem/import/definition/definition.h"

#include <string.h>

#include "base/file.h"
#include "eval/problem/import/definition/read.h"
#include "eval/problem/import/definition/spec.h"
#include "eval/problem/import/definition/write.h"

#define SOL_FILE "definition.json"

static const char *file_of(Arena *arena, const char *path) {
  return folder_exists(path) ? path_join(arena, path, SOL_FILE) : path;
}

bool definition_is_collection(const char *path) {
  SCOPED Arena arena = {0};
  return folder_exists(path) &&
         (text_equal(path_real_name(&arena, path), DEFINITIONS_FOLDER) ||
          text_equal(path_real_name(&arena, path_join(&arena, path, "..")), DEFINITIONS_FOLDER));
}

static bool recognises(const char *path) {
  SCOPED Arena scratch = {0};
  Arena *arena = &scratch;
  if (folder_exists(path))
    return file_exists(file_of(arena, path)) &&
           !file_exists(path_join(arena, path, "problem.json"));
  const char *name = path_name(path);
  if (!text_ends_with(name, ".json") || text_equal(name, "problem.json") || !file_exists(path))
    return false;
  if (text_equal(name, SOL_FILE) || definition_is_collection(path_parent(arena, path))) return true;
  const char *text = file_read_text(arena, path, MAX_DEFINITION_BYTES, &(Error){0});
  return text && strstr(text, "\"axes\"") && strstr(text, "\"reference\"");
}

static const char *name_of(Arena *arena, const char *path) {
  const char *file = file_of(arena, path), *name = path_name(file);
  return text_equal(name, SOL_FILE) ? path_real_name(arena, path_parent(arena, file))
                                    : str_copy(arena, (Str){name, strlen(name) - strlen(".json")});
}

static bool convert(ProblemFiles *out, Importer *importer, const char *path, Error *err) {
  Arena *arena = importer->arena;
  BenchDefinition definition = {arena, .path = file_of(arena, path)};
  Source source = {definition.path,
                   file_read_text(arena, definition.path, MAX_DEFINITION_BYTES, err)};
  return source.text && definition_read(&definition, source, err) &&
         definition_write(out, &definition);
}

const ImportFormat definition_format = {recognises, convert, .name = name_of};
