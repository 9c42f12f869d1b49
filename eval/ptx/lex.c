#include "eval/ptx/lex.h"

#include <string.h>

static bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

static bool is_name_part(char c) {
  return ((c | ' ') >= 'a' && (c | ' ') <= 'z') || is_digit(c) || c == '_' || c == '$';
}

static void skip_blanks(Lexer *lexer) {
  for (;;) {
    const char *at = lexer->at + strspn(lexer->at, " \t\r\n\f\v");
    if (at[0] == '/' && at[1] == '/') {
      if (text_starts_with(at, "// begin inline asm")) lexer->in_asm = true;
      if (text_starts_with(at, "// end inline asm")) lexer->in_asm = false;
      lexer->at = strchrnul(at, '\n');
    } else if (at[0] == '/' && at[1] == '*') {
      for (at += 2; *at && !(at[0] == '*' && at[1] == '/');) at++;
      lexer->at = *at ? at + 2 : at;
    } else {
      lexer->at = at;
      return;
    }
  }
}

static const char *word_end(const char *at, bool with_dots) {
  for (at++;; at++) {
    if (at[0] == ':' && at[1] == ':')
      at++;
    else if (!is_name_part(*at) && !(with_dots && *at == '.'))
      return at;
  }
}

static const char *number_end(const char *at) {
  bool decimal = at[0] != '0' || !is_name_part(at[1]) || is_digit(at[1]);
  for (at++;; at++) {
    bool exponent_sign = decimal && (*at == '+' || *at == '-') && (at[-1] | ' ') == 'e';
    if (!is_name_part(*at) && *at != '.' && !exponent_sign) return at;
  }
}

static const char *string_end(const char *at) {
  for (at++; *at && *at != '"' && *at != '\n'; at++)
    if (at[0] == '\\' && at[1]) at++;
  return *at ? at + 1 : at;
}

static PtxToken token_at(const char *at) {
  if (!*at) return (PtxToken){TOKEN_END, {at, 0}};
  if (is_digit(*at)) return (PtxToken){TOKEN_NUMBER, str_between(at, number_end(at))};
  if (is_name_part(*at) || (*at == '%' && is_name_part(at[1])))
    return (PtxToken){TOKEN_WORD, str_between(at, word_end(at, true))};
  if (*at == '.' && is_name_part(at[1]))
    return (PtxToken){TOKEN_DIRECTIVE, str_between(at, word_end(at, false))};
  if (*at == '"') return (PtxToken){TOKEN_STRING, str_between(at, string_end(at))};
  bool shift = (*at == '<' || *at == '>') && at[1] == *at;
  return (PtxToken){TOKEN_SYMBOL, {at, shift ? 2 : 1}};
}

PtxToken lex_next(Lexer *lexer) {
  skip_blanks(lexer);
  PtxToken token = token_at(lexer->at);
  lexer->at += token.text.size;
  return token;
}
