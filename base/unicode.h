// unicode.h: turns bytes from outside into text, once, and makes text safe to show.
#pragma once

#include "base/error.h"
#include "base/str.h"

// A file's bytes, in the encoding that a byte order mark declares or else UTF-8, as normalised
// text. A byte that is no part of a character becomes `?`. A NUL is an input error about `name`.
char *unicode_decode(Arena *arena, const char *name, Str bytes, Error *err);

// What a program or a server wrote, as UTF-8 up to its first NUL. Stray bytes become `?`.
char *unicode_repair(Arena *arena, Str bytes);

// With LF for each CRLF or CR, and without a leading byte order mark.
char *unicode_normalize(Arena *arena, const char *text);

// Refuses a file name that a run could not store, since it is not UTF-8.
bool unicode_check_name(const char *path, Error *err);

// With a space for each no-break space, which code that was copied from a web page often has.
char *unicode_plain_spaces(Arena *arena, const char *text);

// For a terminal: control characters but newline and tab, and those that reorder text, become `?`.
char *unicode_printable(Arena *arena, const char *text);

// At most `size` bytes of `text`, cut between characters, with `…` after it if any were dropped.
const char *unicode_truncate(Arena *arena, const char *text, size_t size);

// Reads one character of the non-empty `rest` and moves past it. A stray byte reads as U+FFFD.
uint32_t unicode_next(Str *rest);
