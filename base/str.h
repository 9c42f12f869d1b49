// str.h: slices, and a buffer to build them in.
//
// Text is a NUL-terminated `const char *`. A Str is for part of a text, or for binary data.
#pragma once

#include <stdarg.h>

#include "base/arena.h"

typedef struct {
  const char *data;
  size_t size;
} Str;

// For printf's "%.*s".
#define STR_ARG(s) (int)(s).size, (s).data

typedef VEC(const char *) Texts;

Str str_of(const char *text);
Str str_between(const char *begin, const char *end);
Str str_trim(Str s);
bool str_equal(Str a, Str b);
bool str_is(Str s, const char *text);
char *str_copy(Arena *arena, Str s);

// Moves what precedes the first `separator`, or all that is left, from `rest` into `piece`.
// False when nothing is left.
bool str_split(Str *piece, Str *rest, char separator);

bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
// `pattern` is a sound extended regular expression, and `flags` are regcomp's, such as REG_ICASE.
bool text_matches(const char *text, const char *pattern, int flags);
char *text_copy(Arena *arena, const char *text);
PRINTF(2) char *text_format(Arena *arena, const char *format, ...);
__attribute__((nonnull(2))) char *text_vformat(Arena *arena, const char *format, va_list args);

// In a function whose parameters end with `format, ...`: the text that those make.
#define TEXT_OF_ARGUMENTS(arena, format)                                                           \
  ({                                                                                               \
    va_list arguments_;                                                                            \
    va_start(arguments_, format);                                                                  \
    char *text_ = text_vformat(arena, format, arguments_);                                         \
    va_end(arguments_);                                                                            \
    text_;                                                                                         \
  })

// The index of the first of `names` that is `s`, or `count` if none is.
size_t str_index(Str s, const char *const *names, size_t count);
#define IS_AMONG(s, names) (str_index(s, names, COUNT(names)) < COUNT(names))

bool texts_contain(Texts texts, const char *text);
// Borrows `text`, unless an equal one is there already.
void texts_add_once(Texts *texts, Arena *arena, const char *text);
char *texts_join(Arena *arena, Texts texts, const char *separator);

// Start one as `Buffer buffer = {.arena = arena}`.
typedef struct {
  Arena *arena;
  char *data;
  size_t size, capacity;
} Buffer;

void buffer_append(Buffer *buffer, Str s);
void buffer_puts(Buffer *buffer, const char *text);
void buffer_putc(Buffer *buffer, char c);
PRINTF(2) void buffer_printf(Buffer *buffer, const char *format, ...);
__attribute__((nonnull(2))) void buffer_vprintf(Buffer *buffer, const char *format, va_list args);

// Both are NUL-terminated, never NULL, and live in the buffer's arena.
char *buffer_text(Buffer *buffer);
Str buffer_str(Buffer *buffer);
