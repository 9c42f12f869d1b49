#include "eval/problem/scan.h"

#include <ctype.h>
#include <string.h>

#define NO_BREAK_SPACE "\xC2\xA0"

const char *scan_blanks(const char **cursor) {
  for (;; *cursor += strlen(NO_BREAK_SPACE)) {
    *cursor += strspn(*cursor, " \t\f\v\r");
    if (!text_starts_with(*cursor, NO_BREAK_SPACE)) return *cursor;
  }
}

bool scan_token(const char **cursor, const char *token) {
  if (!text_starts_with(scan_blanks(cursor), token)) return false;
  *cursor += strlen(token);
  return true;
}

Str scan_name(const char **cursor) {
  const char *begin = scan_blanks(cursor);
  if (!isdigit((unsigned char)*begin))
    while (isalnum((unsigned char)**cursor) || **cursor == '_') ++*cursor;
  return str_between(begin, *cursor);
}

bool scan_word(const char **cursor, const char *word) {
  const char *ahead = *cursor;
  if (!str_is(scan_name(&ahead), word)) return false;
  *cursor = ahead;
  return true;
}

bool is_name(const char *text) {
  const char *cursor = text;
  return *text && str_is(scan_name(&cursor), text);
}
