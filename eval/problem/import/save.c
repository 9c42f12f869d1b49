#include "eval/problem/import/save.h"

#include "base/file.h"

// The problem's files, with their paths. problem.json is the last, so that a folder is no problem
// until it is whole.
static Attachments files_of(Arena *arena, const Problem *problem, const char *folder) {
  Attachments files = {0};
  for (size_t i = 0; i < problem->data.count; i++) PUSH(arena, files, problem->data.items[i]);
  EACH_VALUE (file, problem->files) {
    if (!text_equal(file.name, "problem.json"))
      PUSH(arena, files, (Attachment){file.name, str_of(file.text)});
  }
  PUSH(arena, files, (Attachment){"problem.json", str_of(problem->json.text)});
  for (size_t i = 0; i < files.count; i++)
    files.items[i].name = path_join(arena, folder, files.items[i].name);
  return files;
}

static bool check_free(Arena *arena, Attachment file, Error *err) {
  Str held;
  return !path_is_taken(file.name) ||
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
  for (size_t i = 0; !path_is_taken(path_join(arena, folder, "problem.json")) && i < COUNT(names);
       i++) {
    const char *path = path_join(arena, folder, names[i]);
    bool ours = false;
    EACH (file, problem->files) ours |= text_equal(file->name, names[i]);
    if (!ours && path_is_taken(path))
      return FAIL(err, ERROR_INPUT, "%s would become part of the problem; choose another --out",
                  path);
  }
  return true;
}

bool problem_save(const Problem *problem, const char *folder, Error *err) {
  SCOPED Arena scratch = {0};
  Arena *arena = &scratch;
  Attachments files = files_of(arena, problem, folder);
  if (path_is_taken(folder) && !folder_exists(folder))
    return FAIL(err, ERROR_INPUT, "%s is a file; choose another --out", folder);
  EACH_VALUE (file, files)
    if (!check_free(arena, file, err)) return false;
  if (!check_no_other_files(arena, problem, folder, err)) return false;
  for (size_t i = 0; i < files.count; i++) {
    const char *path = files.items[i].name;
    if (!path_is_taken(path) && !(folder_create(path_folder(arena, path), err) &&
                                  file_write(path, files.items[i].bytes, err)))
      return false;
  }
  return true;
}
