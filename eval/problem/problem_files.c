// Where a problem's files come from: a folder, the bundle, or another process.
#include <resolv.h>
#include <stdlib.h>
#include <string.h>

#include "base/embed.h"
#include "base/file.h"
#include "base/unicode.h"
#include "eval/problem/reader.h"

enum { MAX_SEEDS = 64 };

extern const EmbeddedFile bundled_problems[];

Texts problem_bundled(Arena *arena) {
  Texts names = {0};
  for (const EmbeddedFile *file = bundled_problems; file->path; file++)
    if (text_ends_with(file->path, "/problem.json"))
      PUSH(arena, names, str_copy(arena, (Str){file->path, strcspn(file->path, "/")}));
  return names;
}

static bool gather_bundled(Problem *problem, Arena *arena, const char *name, Error *err) {
  problem->name = problem->folder = text_copy(arena, name);
  const char *prefix = text_format(arena, "%s/", name);
  for (const EmbeddedFile *file = bundled_problems; file->path; file++)
    if (text_starts_with(file->path, prefix))
      PUSH(arena, problem->files, (Source){file->path + strlen(prefix), file->text});
  if (problem->files.count) return true;
  if (file_exists(name))
    return FAIL(err, ERROR_INPUT, "%s is no problem: a problem is a folder with a problem.json",
                name);
  Texts names = problem_bundled(arena);
  return FAIL(err, ERROR_INPUT,
              "`%s` is neither a folder nor a bundled problem%s; `kernelite problems` lists those",
              name, did_you_mean(arena, str_of(name), names.items, names.count));
}

static bool gather_file(Problem *problem, Arena *arena, const char *name, Error *err) {
  const char *path = path_join(arena, problem->folder, name);
  if (!file_exists(path)) return true;
  const char *text = file_read_text(arena, path, KERNEL_MAX_BYTES, err);
  if (text) PUSH(arena, problem->files, (Source){name, text});
  return text != NULL;
}

// Beside a kernel, a .py file of the same name is the user's own business.
static bool gather_role(Problem *problem, Arena *arena, const char *role, Error *err) {
  const char *kernel = text_format(arena, "%s.cu", role);
  bool has_kernel = file_exists(path_join(arena, problem->folder, kernel));
  return gather_file(problem, arena, has_kernel ? kernel : text_format(arena, "%s.py", role), err);
}

static bool gather_seeds(Problem *problem, Arena *arena, Error *err) {
  const char *folder = path_join(arena, problem->folder, "seeds");
  Texts names = {0};
  int count = 0;
  if (folder_exists(folder) && !folder_list(&names, arena, folder, err)) return false;
  for (size_t i = 0; i < names.count; i++) {
    if (!text_ends_with(names.items[i], ".cu")) continue;
    if (count++ == MAX_SEEDS)
      return FAIL(err, ERROR_INPUT, "%s holds more than %d seeds", folder, MAX_SEEDS);
    if (!unicode_check_name(names.items[i], err)) return error_prefix(err, "%s: ", folder), false;
    if (!gather_file(problem, arena, path_join(arena, "seeds", names.items[i]), err)) return false;
  }
  return true;
}

static bool gather_folder(Problem *problem, Arena *arena, const char *folder, Error *err) {
  static const char *const roles[] = {"reference", "baseline", "inputs", "check"};
  char *absolute = realpath(folder, NULL);
  if (!absolute) return FAIL_ERRNO(err, "cannot open %s", folder);
  arena_defer(arena, free, absolute);
  problem->name = path_name(absolute);
  if (!unicode_check_name(problem->name, err)) return false;
  problem->folder = text_copy(arena, folder);
  if (!gather_file(problem, arena, "problem.json", err)) return false;
  for (size_t i = 0; i < COUNT(roles); i++)
    if (!gather_role(problem, arena, roles[i], err)) return false;
  return gather_seeds(problem, arena, err);
}

const Problem *problem_load_bundled(Arena *arena, const char *name, Error *err) {
  Problem *problem = NEW(arena, Problem, 1);
  return gather_bundled(problem, arena, name, err) && problem_read(problem, arena, false, err)
             ? problem
             : NULL;
}

const Problem *problem_load(Arena *arena, const char *name, Error *err) {
  const char *folder = name, *last = path_name(name);
  if (text_equal(last, "problem.json") && file_exists(name))
    folder = last == name ? "." : str_copy(arena, str_between(name, last));
  if (!*folder || !file_exists(path_join(arena, folder, "problem.json")))
    return problem_load_bundled(arena, name, err);
  Problem *problem = NEW(arena, Problem, 1);
  return gather_folder(problem, arena, folder, err) && problem_read(problem, arena, true, err)
             ? problem
             : NULL;
}

const Problem *problem_from_files(Arena *arena, const char *name, const char *folder, Sources files,
                                  Attachments data, Error *err) {
  Problem *problem = NEW(arena, Problem, 1);
  *problem = (Problem){.name = name, .folder = folder, .files = files, .data = data};
  return problem_read(problem, arena, false, err) ? problem : NULL;
}

void problem_to_json(cJSON *object, const Problem *problem) {
  cJSON_AddStringToObject(object, "name", problem->name);
  cJSON_AddStringToObject(object, "folder", problem->folder);
  cJSON *files = cJSON_AddObjectToObject(object, "files");
  for (size_t i = 0; i < problem->files.count; i++)
    cJSON_AddStringToObject(files, problem->files.items[i].name, problem->files.items[i].text);
  cJSON *data = cJSON_AddObjectToObject(object, "data");
  for (size_t i = 0; i < problem->data.count; i++) {
    Str bytes = problem->data.items[i].bytes;
    size_t room = bytes.size / 3 * 4 + 5;
    char *base64 = must_allocate(malloc(room));
    b64_ntop((const unsigned char *)bytes.data, bytes.size, base64, room);
    cJSON_AddStringToObject(data, problem->data.items[i].name, base64);
    free(base64);
  }
}

static Str decode_base64(Arena *arena, const char *base64) {
  size_t room = strlen(base64);
  unsigned char *bytes = NEW(arena, unsigned char, room + 1);
  int size = b64_pton(base64, bytes, room);
  return (Str){(const char *)bytes, (size_t)MAX(size, 0)};
}

static bool is_named_text(const cJSON *member) {
  return member->string && cJSON_IsString(member);
}

const Problem *problem_from_json(Arena *arena, const cJSON *object, Error *err) {
  Problem *problem = NEW(arena, Problem, 1);
  problem->name = text_copy(arena, json_string(object, "name", ""));
  problem->folder = text_copy(arena, json_string(object, "folder", problem->name));
  const cJSON *file, *files = json_get(object, "files"), *data = json_get(object, "data");
  cJSON_ArrayForEach (file, files) {
    if (is_named_text(file))
      PUSH(arena, problem->files,
           (Source){text_copy(arena, file->string), text_copy(arena, file->valuestring)});
  }
  cJSON_ArrayForEach (file, data) {
    if (is_named_text(file))
      PUSH(arena, problem->data,
           (Attachment){text_copy(arena, file->string), decode_base64(arena, file->valuestring)});
  }
  return problem_read(problem, arena, false, err) ? problem : NULL;
}
