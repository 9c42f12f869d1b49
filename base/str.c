#include "base/str.h"

#include <ctype.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>

Str str_of(const char *text) {
  return (Str){text, strlen(text)};
}

Str str_between(const char *begin, const char *end) {
  return (Str){begin, (size_t)(end - begin)};
}

Str str_trim(Str s) {
  while (s.size && isspace((unsigned char)s.data[0])) s.data++, s.size--;
  while (s.size && isspace((unsigned char)s.data[s.size - 1])) s.size--;
  return s;
}

bool str_equal(Str a, Str b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

bool str_is(Str s, const char *text) {
  return str_equal(s, str_of(text));
}

char *str_copy(Arena *arena, Str s) {
  return arena_copy(arena, s.data, s.size);
}

bool str_split(Str *piece, Str *rest, char separator) {
  if (rest->size == 0) return false;
  const char *end = memchr(rest->data, separator, rest->size);
  *piece = end ? str_between(rest->data, end) : *rest;
  size_t taken = piece->size + (end != NULL);
  *rest = (Str){rest->data + taken, rest->size - taken};
  return true;
}

bool text_equal(const char *a, const char *b) {
  return strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix) {
  size_t size = strlen(text), tail = strlen(suffix);
  return size >= tail && text_equal(text + size - tail, suffix);
}

bool text_matches(const char *text, const char *pattern, int flags) {
  regex_t regex;
  if (regcomp(&regex, pattern, flags | REG_EXTENDED | REG_NOSUB) != 0) must_allocate(NULL);
  bool found = regexec(&regex, text, 0, NULL, 0) == 0;
  regfree(&regex);
  return found;
}

char *text_copy(Arena *arena, const char *text) {
  return str_copy(arena, str_of(text));
}

char *text_vformat(Arena *arena, const char *format, va_list args) {
  Buffer buffer = {.arena = arena};
  buffer_vprintf(&buffer, format, args);
  return buffer_text(&buffer);
}

char *text_format(Arena *arena, const char *format, ...) {
  return TEXT_OF_ARGUMENTS(arena, format);
}

// Returns where `extra` more bytes and a NUL can go.
static char *reserve(Buffer *buffer, size_t extra) {
  if (!buffer->data || buffer->size + extra >= buffer->capacity) {
    buffer->capacity = MAX(2 * buffer->capacity, buffer->size + extra + 1);
    char *grown = NEW(buffer->arena, char, buffer->capacity);
    if (buffer->data) memcpy(grown, buffer->data, buffer->size);
    buffer->data = grown;
  }
  return buffer->data + buffer->size;
}

void buffer_append(Buffer *buffer, Str s) {
  if (s.size) memcpy(reserve(buffer, s.size), s.data, s.size);
  buffer->size += s.size;
}

void buffer_puts(Buffer *buffer, const char *text) {
  buffer_append(buffer, str_of(text));
}

void buffer_putc(Buffer *buffer, char c) {
  buffer_append(buffer, (Str){&c, 1});
}

void buffer_vprintf(Buffer *buffer, const char *format, va_list args) {
  va_list again;
  va_copy(again, args);
  char brief[256]; // most texts fit, and are then formatted only once
  int size = vsnprintf(brief, sizeof brief, format, args);
  if (size >= (int)sizeof brief) {
    vsnprintf(reserve(buffer, (size_t)size), (size_t)size + 1, format, again);
    buffer->size += (size_t)size;
  } else if (size > 0) {
    buffer_append(buffer, (Str){brief, (size_t)size});
  }
  va_end(again);
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
  va_list args;
  va_start(args, format);
  buffer_vprintf(buffer, format, args);
  va_end(args);
}

char *buffer_text(Buffer *buffer) {
  *reserve(buffer, 0) = '\0';
  return buffer->data;
}

Str buffer_str(Buffer *buffer) {
  return (Str){buffer_text(buffer), buffer->size};
}

size_t str_index(Str s, const char *const *names, size_t count) {
  size_t i = 0;
  while (i < count && !str_is(s, names[i])) i++;
  return i;
}

bool texts_contain(Texts texts, const char *text) {
  return str_index(str_of(text), texts.items, texts.count) < texts.count;
}

void texts_add_once(Texts *texts, Arena *arena, const char *text) {
  if (!texts_contain(*texts, text)) PUSH(arena, *texts, text);
}

char *texts_join(Arena *arena, Texts texts, const char *separator) {
  Buffer joined = {.arena = arena};
  for (size_t i = 0; i < texts.count; i++)
    buffer_printf(&joined, "%s%s", i ? separator : "", texts.items[i]);
  return buffer_text(&joined);
}
