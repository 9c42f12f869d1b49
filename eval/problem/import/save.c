#include "eval/problem/import/save.h"

#include <sys/stat.h>

#include "base/file.h"

// The problem's files, with their paths. problem.json is the last, so that a folder is no problem
// until it is whole.
static Attachments files_of(Arena *arena, const Problem *problem, const char *folder) {
  Attachments files = {0};
  for (size_t i = 0; i < problem->data.count; i++) PUSH(arena, files, problem->data.items[i]);
  for (size_t i = 0; i < problem->files.count; i++) {
    Source file = problem->files.items[i];
    if (!text_equal(file.name, "problem.json"))
      PUSH(arena, files, (Attachment){file.name, str_of(file.text)});
  }
  PUSH(arena, files, (Attachment){"problem.json", str_of(problem->json.text)});
  for (size_t i = 0; i < files.count; i++)
    files.items[i].name = path_join(arena, folder, files.items[i].name);
  return files;
}

// A link that leads nowhere takes its path too.
static bool is_taken(const char *path) {
  struct stat status;
  return lstat(path, &status) == 0;
}

static bool check_free(Arena *arena, Attachment file, Error *err) {
  Str held;
  return !is_taken(file.name) ||
         (file_read(&held, arena, file.name, file.bytes.size, err) &&
          str_equal(held, file.bytes)) ||
         FAIL(err, ERROR_INPUT, "%s exists already, with other content; choose another --out",
              file.name);
}

// A new problem must not adopt another's files: a reference.cu would even displace its
// reference.py.
static bool check_no_other_files(Arena *arena, const Problem *problem, const char *folder,
                                 Error *err) {
  static const char *const names[] = {"reference.cu", "baseline.cu", "baseline.py", "inputs.cu",
                                      "inputs.py",    "check.cu",    "check.py"};
  for (size_t i = 0; !is_taken(path_join(arena, folder, "problem.json")) && i < COUNT(names); i++) {
    const char *path = path_join(arena, folder, names[i]);
    bool ours = false;
    for (size_t j = 0; j < problem->files.count; j++)
      ours |= text_equal(problem->files.items[j].name, names[i]);
    if (!ours && is_taken(path))
      return FAIL(err, ERROR_INPUT, "%s would become part of the problem; choose another --out",
                  path);
  }
  return true;
}

static bool save(Arena *arena, const Problem *problem, const char *folder, Error *err) {
  Attachments files = files_of(arena, problem, folder);
  if (is_taken(folder) && !folder_exists(folder))
    return FAIL(err, ERROR_INPUT, "%s is a file; choose another --out", folder);
  for (size_t i = 0; i < files.count; i++)
    if (!check_free(arena, files.items[i], err)) return false;
  if (!check_no_other_files(arena, problem, folder, err)) return false;
  for (size_t i = 0; i < files.count; i++) {
    const char *path = files.items[i].name;
    const char *parent = str_copy(arena, str_between(path, path_name(path)));
    if (!is_taken(path) &&
        !(folder_create(parent, err) && file_write(path, files.items[i].bytes, err)))
      return false;
  }
  return true;
}

bool problem_save(const Problem *problem, const char *folder, Error *err) {
  Arena arena = {0};
  bool ok = save(&arena, problem, folder, err);
  arena_free(&arena);
  return ok;
}
