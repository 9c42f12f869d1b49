#include "eval/cpp_token.h"

#include <ctype.h>
#include <string.h>

bool cpp_is_word_part(char c) {
  return isalnum((unsigned char)c) || c == '_' || c & 0x80;
}

const char *cpp_end_of_line(const char *line) {
  const char *end = strchrnul(line, '\n');
  while (*end && end > line && end[-1] == '\\') end = strchrnul(end + 1, '\n');
  return end;
}

// NULL if the line ends first.
static const char *end_of_quotes(const char *at) {
  char quote = *at++;
  for (; *at && *at != quote && *at != '\n'; at++)
    if (*at == '\\' && at[1]) at++;
  return *at == quote ? at + 1 : NULL;
}

// `at` is the quote of R"delimiter(…)delimiter". NULL if no such string starts there.
static const char *end_of_raw_string(const char *at) {
  enum { LONGEST_DELIMITER = 16 };
  size_t size = strcspn(++at, "()\\\" \n");
  if (at[size] != '(' || size > LONGEST_DELIMITER) return NULL;
  const char *end = at + size;
  while (*end && !(*end == ')' && !strncmp(end + 1, at, size) && end[1 + size] == '"')) end++;
  return *end ? end + size + 2 : end;
}

static CppTokenKind read_word(const char **at) {
  static const char *const raw_prefixes[] = {"R", "LR", "uR", "UR", "u8R"};
  const char *begin = *at, *end;
  while (cpp_is_word_part(**at)) ++*at;
  for (size_t i = 0; **at == '"' && i < COUNT(raw_prefixes); i++)
    if (str_is(str_between(begin, *at), raw_prefixes[i]) && (end = end_of_raw_string(*at)))
      return *at = end, CPP_LITERAL;
  return CPP_WORD;
}

static CppTokenKind read_token(const char **at) {
  const char *begin = *at, *end;
  if (!*begin) return CPP_END;
  if (text_starts_with(begin, "//")) return *at = cpp_end_of_line(begin), CPP_LINE_COMMENT;
  if (text_starts_with(begin, "/*")) {
    for (end = begin + 2; *end && !(end[0] == '*' && end[1] == '/');) end++;
    return *at = end + (*end ? 2 : 0), CPP_BLOCK_COMMENT;
  }
  if (isdigit((unsigned char)*begin)) {
    while (cpp_is_word_part(**at) || **at == '.' || (**at == '\'' && cpp_is_word_part((*at)[1])))
      ++*at;
    return CPP_NUMBER;
  }
  if (cpp_is_word_part(*begin)) return read_word(at);
  if ((*begin == '"' || *begin == '\'') && (end = end_of_quotes(begin)))
    return *at = end, CPP_LITERAL;
  ++*at;
  return isspace((unsigned char)*begin) ? CPP_SPACE : CPP_SIGN;
}

CppToken cpp_next_token(const char **cursor) {
  const char *begin = *cursor;
  CppTokenKind kind = read_token(cursor);
  return (CppToken){kind, str_between(begin, *cursor)};
}
