// scan.h: the tokens that expressions and directives share. No function passes the end of a line.
#pragma once

#include "base/str.h"

// Skips blanks, and returns the cursor.
const char *scan_blanks(const char **cursor);

// If `token` is next, moves past it.
bool scan_token(const char **cursor, const char *token);

// If `word` is next, and is not the start of a longer name, moves past it.
bool scan_word(const char **cursor, const char *word);

// The identifier that is next; empty if there is none.
Str scan_name(const char **cursor);

bool is_name(const char *text);
