// cpp_token.h: C++ text as tokens, before the preprocessor. Any text divides into them, with no
// gap.
#pragma once

#include "base/str.h"

typedef enum {
  CPP_END, // empty
  CPP_SPACE,
  CPP_LINE_COMMENT,  // up to its newline
  CPP_BLOCK_COMMENT, // to the end of the text if nothing closes it
  CPP_WORD,
  CPP_NUMBER,
  CPP_LITERAL, // of a string, raw or not, or of a character
  CPP_SIGN,    // any other byte, a quote that nothing closes included
} CppTokenKind;

typedef struct {
  CppTokenKind kind;
  Str text;
} CppToken;

// The token at `*cursor`, which then moves past it.
CppToken cpp_next_token(const char **cursor);

// Of an identifier or a number.
bool cpp_is_word_part(char c);

// The newline, or the final NUL, that ends a line and those that backslashes join to it.
const char *cpp_end_of_line(const char *line);
