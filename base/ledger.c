#include "base/ledger.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"

// Each of its lines is a SHA-256, a space and a name.
#define LEDGER ".kernelite-export"

#define LARGEST_FILE (4 * GIB)

static const char *line_of(Arena *arena, const char *name, Str content) {
  Hasher hasher = hash_begin();
  hash_add(&hasher, content);
  return text_format(arena, "%s %s\n", hash_end(&hasher).hex, name);
}

static void unmap(void *bytes) {
  munmap((void *)((Str *)bytes)->data, ((Str *)bytes)->size);
}

// A file of training data may be larger than the memory.
static bool map_file(Str *out, Arena *arena, const char *path) {
  struct stat status;
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  bool ok = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
  *out = str_of("");
  if (ok && status.st_size) {
    *out = (Str){mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0),
                 (size_t)status.st_size};
    if ((ok = out->data != MAP_FAILED))
      arena_defer(arena, unmap, arena_copy(arena, out, sizeof *out));
  }
  if (fd >= 0) close(fd);
  return ok;
}

// One that cannot be read vouches for nothing.
static const char *read_ledger(Arena *arena, const char *folder) {
  Str lines;
  Error ignored;
  return file_read(&lines, arena, path_join(arena, folder, LEDGER), 64 * MIB, &ignored) ? lines.data
                                                                                        : "";
}

bool ledger_may_replace(const char *folder, const char *name, Str content) {
  SCOPED Arena arena = {0};
  const char *path = path_join(&arena, folder, name);
  struct stat status;
  Str old;
  return stat(path, &status) != 0 || S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode) ||
         (map_file(&old, &arena, path) &&
          (!old.size || str_equal(old, content) ||
           strstr(read_ledger(&arena, folder), line_of(&arena, name, old))));
}

// The name's latest line stays beside the new one, in case the file's own write is cut short.
static bool record(Arena *arena, const char *folder, const char *name, Str content, Error *err) {
  Buffer lines = {.arena = arena};
  const char *ending = text_format(arena, " %s\n", name), *latest = "";
  for (Str piece, rest = str_of(read_ledger(arena, folder)); str_split(&piece, &rest, '\n');) {
    const char *line = text_format(arena, "%.*s\n", STR_ARG(piece));
    if (text_equal(strchrnul(line, ' '), ending))
      latest = line;
    else if (piece.size)
      buffer_puts(&lines, line);
  }
  buffer_printf(&lines, "%s%s", latest, line_of(arena, name, content));
  return file_write(path_join(arena, folder, LEDGER), buffer_str(&lines), err);
}

// A link such as /dev/stdout gets no ledger beside it.
bool ledger_write(const char *folder, const char *name, Str content, Error *err) {
  SCOPED Arena arena = {0};
  const char *path = path_join(&arena, folder, name);
  struct stat status;
  bool plain = lstat(path, &status) != 0 || S_ISREG(status.st_mode);
  return folder_create(path_folder(&arena, path), err) &&
         (!plain || record(&arena, folder, name, content, err)) && file_write(path, content, err);
}

bool ledger_record(const char *folder, const char *name, Error *err) {
  SCOPED Arena arena = {0};
  const char *path = path_join(&arena, folder, name);
  struct stat status;
  Str content;
  bool plain = lstat(path, &status) == 0 && S_ISREG(status.st_mode);
  return !plain || !map_file(&content, &arena, path) || record(&arena, folder, name, content, err);
}

const char *ledger_name_for_edits(Arena *arena, const char *path) {
  const char *extension = strrchr(path_name(path), '.');
  if (!extension || extension == path_name(path)) extension = strchr(path, '\0');
  for (int number = 1;; number++) {
    const char *other =
        text_format(arena, "%.*s" EDITED_MARK "%s%s", STR_ARG(str_between(path, extension)),
                    number > 1 ? text_format(arena, "-%d", number) : "", extension);
    if (!path_is_taken(other)) return other;
  }
}

bool ledger_write_keeping(const char **kept, Arena *arena, const char *path, Str content,
                          Error *err) {
  const char *folder = path_folder(arena, path), *name = path_name(path);
  *kept = ledger_may_replace(folder, name, content) ? NULL : ledger_name_for_edits(arena, path);
  Str old;
  return (!*kept ||
          (file_read(&old, arena, path, LARGEST_FILE, err) && file_write(*kept, old, err))) &&
         ledger_write(folder, name, content, err);
}
