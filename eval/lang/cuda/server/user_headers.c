#include "eval/lang/cuda/server/user_headers.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"

// True if nothing below `path` is hidden, so that one entry stands for all of it. A link needs
// none, since the rights that count are its target's.
static bool scan(Texts *readable, Hasher *stamp, Arena *arena, const char *path) {
  struct stat status;
  if (lstat(path, &status) != 0) return true;
  int64_t version[] = {(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec,
                       status.st_ctim.tv_nsec};
  hash_add(stamp, str_of(path));
  if (!S_ISDIR(status.st_mode)) hash_add(stamp, (Str){(const char *)version, sizeof version});
  if (S_ISLNK(status.st_mode)) return true;

  size_t first = readable->count;
  struct dirent **entries = NULL;
  int count = S_ISDIR(status.st_mode) ? scandir(path, &entries, NULL, alphasort) : 0;
  bool whole = count >= 0;
  for (int i = 0; i < count; i++) {
    const char *name = entries[i]->d_name;
    if (*name != '.')
      whole &= scan(readable, stamp, arena, path_join(arena, path, name));
    else
      whole &= text_equal(name, ".") || text_equal(name, "..");
    free(entries[i]);
  }
  free(entries);
  if (!whole) return false;
  readable->count = first;
  PUSH(arena, *readable, path);
  return true;
}

UserHeaders user_headers_scan(Arena *arena, Texts folders) {
  UserHeaders headers = {0};
  Hasher stamp = hash_begin();
  EACH_VALUE (folder, folders) scan(&headers.readable, &stamp, arena, folder);
  headers.stamp = hash_end(&stamp);
  return headers;
}
