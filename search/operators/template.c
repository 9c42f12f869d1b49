#include "search/operators/template.h"

#include <string.h>

#include "base/file.h"
#include "search/store/output.h"

extern const EmbeddedFile prompt_files[];

enum { MAX_TEMPLATE_BYTES = MIB };

static bool refuse_file(Arena *arena, const char *path, Error *err) {
  Texts names = {0};
  for (const EmbeddedFile *file = prompt_files; file->path; file++)
    if (!strchr(file->path, '/')) PUSH(arena, names, file->path);
  return FAIL(err, ERROR_INPUT, "%s replaces no template; they are %s", path,
              texts_join(arena, names, ", "));
}

static bool replace_from(Templates *templates, Arena *arena, const char *folder, Error *err) {
  Texts files;
  if (!folder_exists(folder)) return FAIL(err, ERROR_INPUT, "--prompts %s is no folder", folder);
  if (!folder_list(&files, arena, folder, err)) return false;
  size_t replaced = 0;
  EACH_VALUE (file, files) {
    const char *name = file, *path = path_join(arena, folder, name);
    if (!text_ends_with(name, ".md") || text_equal(name, "README.md") || strstr(name, EDITED_MARK))
      continue;
    if (!embedded_text(prompt_files, name)) return refuse_file(arena, path, err);
    Source source = {path, file_read_text(arena, path, MAX_TEMPLATE_BYTES, err)};
    if (!source.text || !templates_replace(templates, arena, name, source, err)) return false;
    replaced++;
  }
  return replaced ? templates_check_includes(templates, err) : refuse_file(arena, folder, err);
}

const Templates *templates_load(Arena *arena, const char *folder, Error *err) {
  Templates *templates = templates_of(arena, prompt_files, err);
  return templates && (!folder || replace_from(templates, arena, folder, err)) ? templates : NULL;
}
