#include "search/store/output.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/ledger.h"

bool output_write(const char **notice, Arena *arena, const char *path, const char *text,
                  OutputTest *is_ours, const void *context, Error *err) {
  struct stat status;
  Str held;
  Error unreadable;
  *notice = NULL;
  bool is_read = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                 file_read(&held, arena, path, GIB, &unreadable);
  if (is_read && text && str_is(held, text)) return true;
  if (path_is_taken(path) && !(is_read && is_ours(context, held))) {
    const char *kept = ledger_name_for_edits(arena, path);
    if (rename(path, kept) != 0) return FAIL_ERRNO(err, "cannot rename %s to %s", path, kept);
    *notice = text_format(arena, "%s may hold your edits, so it is kept as %s", path, kept);
  }
  if (text) return file_write(path, str_of(text), err);
  return !path_is_taken(path) || unlink(path) == 0 || FAIL_ERRNO(err, "cannot remove %s", path);
}

static const char *checksum_line(Arena *arena, Str page) {
  Hasher hasher = hash_begin();
  hash_add(&hasher, page);
  return text_format(arena, "<!-- kernelite %s -->\n", hash_end(&hasher).hex);
}

static bool has_right_checksum(const void *context UNUSED, Str content) {
  SCOPED Arena arena = {0};
  size_t line_size = strlen(checksum_line(&arena, str_of("")));
  Str page = {content.data, content.size - MIN(line_size, content.size)};
  return text_equal(content.data + page.size, checksum_line(&arena, page));
}

bool output_write_page(const char **notice, Arena *arena, const char *path, const char *html,
                       Error *err) {
  const char *text = text_format(arena, "%s%s", html, checksum_line(arena, str_of(html)));
  return output_write(notice, arena, path, text, has_right_checksum, NULL, err);
}
