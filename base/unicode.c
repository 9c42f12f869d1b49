#include "base/unicode.h"

#include <stdlib.h>
#include <string.h>
#include <uniconv.h>
#include <unistr.h>

// libunistring hands "UTF8" to iconv, which can replace stray bytes; for "UTF-8" it only fails.
#define UTF8 "UTF8"

// The copy has a NUL after it. NULL data means that this system's iconv lacks the encoding.
static Str convert(Arena *arena, const char *encoding, Str bytes) {
  size_t size = 0;
  uint8_t *text = u8_conv_from_encoding(encoding, iconveh_question_mark, bytes.data, bytes.size,
                                        NULL, NULL, &size);
  Str copy = {text ? arena_copy(arena, text, size) : NULL, size};
  free(text);
  return copy;
}

char *unicode_decode(Arena *arena, const char *name, Str bytes, Error *err) {
  Str mark = {bytes.data, MIN(bytes.size, 2)};
  const char *encoding = str_is(mark, "\xFF\xFE") || str_is(mark, "\xFE\xFF") ? "UTF-16" : UTF8;
  Str text = bytes.size ? convert(arena, encoding, bytes) : str_of("");
  if (!text.data)
    error_set_errno(err, "cannot read %s as %s", name, encoding);
  else if (strlen(text.data) < text.size)
    error_set(err, ERROR_INPUT,
              "%s holds a NUL, so it is likely UTF-16 with no byte order mark; save it as UTF-8",
              name);
  else
    return unicode_normalize(arena, text.data);
  return NULL;
}

char *unicode_repair(Arena *arena, Str bytes) {
  return bytes.size ? must_allocate((char *)convert(arena, UTF8, bytes).data)
                    : text_copy(arena, "");
}

char *unicode_normalize(Arena *arena, const char *text) {
  while (text_starts_with(text, "\uFEFF")) text += strlen("\uFEFF");
  char *copy = text_copy(arena, text), *out = copy;
  for (const char *in = text; *in; in++)
    if (in[0] != '\r' || in[1] != '\n') *out++ = *in == '\r' ? '\n' : *in;
  *out = '\0';
  return copy;
}

bool unicode_check_name(const char *path, Error *err) {
  return !u8_check((const uint8_t *)path, strlen(path)) ||
         FAIL(err, ERROR_INPUT, "the name %s is not UTF-8; rename it", path);
}

uint32_t unicode_next(Str *rest) {
  ucs4_t c;
  size_t size = (size_t)u8_mbtouc(&c, (const uint8_t *)rest->data, rest->size);
  *rest = (Str){rest->data + size, rest->size - size};
  return c;
}

static char *replace(Arena *arena, const char *text, bool (*unwanted)(uint32_t), char substitute) {
  Buffer out = {.arena = arena};
  for (Str rest = str_of(text); rest.size;) {
    const char *start = rest.data;
    if (unwanted(unicode_next(&rest)))
      buffer_putc(&out, substitute);
    else
      buffer_append(&out, str_between(start, rest.data));
  }
  return buffer_text(&out);
}

static bool is_no_break_space(uint32_t c) {
  return c == 0xA0 || c == 0x202F;
}

char *unicode_plain_spaces(Arena *arena, const char *text) {
  return replace(arena, text, is_no_break_space, ' ');
}

static bool is_unprintable(uint32_t c) {
  bool control = (c < 0x20 && c != '\n' && c != '\t') || (c >= 0x7F && c < 0xA0);
  bool reorders = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
  return control || reorders || c == 0xFFFD;
}

char *unicode_printable(Arena *arena, const char *text) {
  return replace(arena, text, is_unprintable, '?');
}

const char *unicode_truncate(Arena *arena, const char *text, size_t size) {
  if (strnlen(text, size + 1) <= size) return text;
  while (size && (text[size] & 0xC0) == 0x80) size--;
  return text_format(arena, "%.*s…", (int)size, text);
}
