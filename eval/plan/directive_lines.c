#include "eval/plan/directive_lines.h"

#include <string.h>

#include "eval/problem/scan.h"

static bool is_documentation(Str word) {
  static const char *const tags[] = {
      "author", "brief", "copyright", "date",    "details", "file",   "license",
      "note",   "param", "post",      "pre",     "remark",  "return", "returns",
      "see",    "todo",  "tparam",    "version", "warning",
  };
  for (size_t i = 0; i < COUNT(tags); i++)
    if (str_is(word, tags[i])) return true;
  return false;
}

static const char *skip_literal(const char *at, const char *end) {
  const char *close = at + 1;
  while (close < end && *close != *at) close += *close == '\\' ? 2 : 1;
  return close < end ? close : at; // a lone quote may separate digits
}

// Whether a block comment is open after the line.
static bool ends_in_comment(Str line, bool in_comment) {
  const char *end = line.data + line.size;
  for (const char *at = line.data; at < end; at++) {
    if (text_starts_with(at, in_comment ? "*/" : "/*"))
      in_comment = !in_comment, at++;
    else if (!in_comment && text_starts_with(at, "//"))
      break;
    else if (!in_comment && (*at == '"' || *at == '\''))
      at = skip_literal(at, end);
  }
  return in_comment;
}

static bool read_directive(DirectiveLine *out) {
  const char *at = out->line.data;
  if (!scan_token(&at, "//")) return false;
  at += strspn(at, "/!");
  if (!scan_token(&at, "@")) return false;
  const char *after_sign = at;
  out->word = scan_name(&at);
  out->rest = at;
  return out->word.size && out->word.data == after_sign && !is_documentation(out->word);
}

DirectiveLines directive_lines(Arena *arena, const char *text) {
  DirectiveLines found = {0};
  DirectiveLine current = {.number = 1};
  bool in_comment = false;
  for (Str rest = str_of(text); str_split(&current.line, &rest, '\n'); current.number++) {
    if (!in_comment && read_directive(&current)) PUSH(arena, found, current);
    in_comment = ends_in_comment(current.line, in_comment);
  }
  return found;
}
