// scan.h: the little that is read from a source's text rather than learnt from the compiler.
#pragma once

#include "base/str.h"

// A copy with spaces for its comments. Nothing moves.
char *scan_code(Arena *arena, const char *text);

// A copy with spaces for its #line directives, so that line numbers are the file's own.
const char *scan_without_line_directives(Arena *arena, const char *text);

// Where, outside any #if, the code defines `name` as a macro, or as a constant with a literal
// value; or NULL. After an #undef, or in an inner scope, the compiler would take either without a
// word.
const char *scan_definition(const char *code, const char *name);
