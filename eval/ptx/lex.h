// lex.h: PTX's tokens.
#pragma once

#include "base/str.h"

typedef enum {
  TOKEN_END,
  TOKEN_WORD,      // `ld.shared::cta.f32`, `%tid.x`, `$L__BB0_1`
  TOKEN_DIRECTIVE, // `.reg`
  TOKEN_NUMBER,
  TOKEN_STRING, // with its quotes
  TOKEN_SYMBOL,
} TokenKind;

typedef struct {
  TokenKind kind;
  Str text;
} PtxToken;

typedef struct {
  const char *at;
  bool in_asm; // between the comments that the compiler puts around an `asm` statement
} Lexer;

PtxToken lex_next(Lexer *lexer);
