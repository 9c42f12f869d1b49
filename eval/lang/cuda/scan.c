#include "eval/lang/cuda/scan.h"

#include <ctype.h>
#include <string.h>

#include "eval/cpp_token.h"

static const char *skip_blanks(const char *at) {
  return at + strspn(at, " \t");
}

// What follows `word` and the blanks after it, if the text starts with that word; else NULL.
static const char *after_word(const char *at, const char *word) {
  bool matches = at && text_starts_with(at, word) && !cpp_is_word_part(at[strlen(word)]);
  return matches ? skip_blanks(at + strlen(word)) : NULL;
}

// What follows the #, if the line is a directive; else NULL.
static const char *directive_of(const char *line) {
  line = skip_blanks(line);
  return *line == '#' ? skip_blanks(line + 1) : NULL;
}

static const char *next_line(const char *line) {
  const char *end = cpp_end_of_line(line);
  return *end ? end + 1 : end;
}

static void blank(char *at, size_t size) {
  for (size_t i = 0; i < size; i++)
    if (at[i] != '\n') at[i] = ' ';
}

char *scan_code(Arena *arena, const char *text) {
  char *code = text_copy(arena, text);
  const char *at = text;
  for (CppToken token; (token = cpp_next_token(&at)).kind != CPP_END;)
    if (token.kind == CPP_LINE_COMMENT || token.kind == CPP_BLOCK_COMMENT)
      blank(code + (token.text.data - text), token.text.size);
  return code;
}

const char *scan_without_line_directives(Arena *arena, const char *text) {
  const char *code = scan_code(arena, text);
  char *copy = text_copy(arena, text);
  for (const char *line = code; *line; line = next_line(line)) {
    const char *directive = directive_of(line), *end = cpp_end_of_line(line);
    if (!directive || !(after_word(directive, "line") || isdigit((unsigned char)*directive)))
      continue;
    for (const char *at = line; at < end; at++) // a comment on it may go on below, so it stays
      if (*at != ' ') blank(copy + (at - code), 1);
  }
  return copy;
}

// In a line such as `constexpr int ROWS = 4, COLS = 8;`. Parameters of a template end otherwise.
static const char *constant_in(const char *line, const char *name) {
  line = skip_blanks(line);
  if (!after_word(line, "const") && !after_word(line, "constexpr") && !after_word(line, "static"))
    return NULL;
  const char *end = line + strcspn(line, ";<>(){}\n");
  for (const char *at = line + 1; *end == ';' && at < end; at++) {
    const char *sign = cpp_is_word_part(at[-1]) ? NULL : after_word(at, name);
    if (sign && *sign == '=' && isdigit((unsigned char)*skip_blanks(sign + 1))) return at;
  }
  return NULL;
}

const char *scan_definition(const char *code, const char *name) {
  int depth = 0;
  for (const char *line = code; *line; line = next_line(line)) {
    const char *directive = directive_of(line), *macro = after_word(directive, "define");
    if (directive)
      depth += text_starts_with(directive, "if") - text_starts_with(directive, "endif");
    const char *found = after_word(macro, name) ? macro : constant_in(line, name);
    if (found && depth == 0) return found;
  }
  return NULL;
}
