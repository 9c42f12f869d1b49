#include "cmd/report/html_code.h"

#include <ctype.h>
#include <string.h>

#include "cmd/report/html.h"
#include "search/store/diff.h"

static const char *const keywords[] = {
    "alignas",     "asm",       "auto",      "bool",     "break",    "case",    "char",
    "const",       "constexpr", "continue",  "default",  "do",       "double",  "else",
    "enum",        "extern",    "false",     "float",    "for",      "if",      "inline",
    "int",         "long",      "namespace", "return",   "short",    "size_t",  "sizeof",
    "static",      "struct",    "switch",    "template", "true",     "typedef", "typename",
    "union",       "unsigned",  "using",     "void",     "volatile", "while",   "reinterpret_cast",
    "static_cast",
};

static const char *const builtins[] = {"blockDim", "blockIdx", "gridDim", "threadIdx", "warpSize"};

typedef struct {
  const char *end;
  const char *kind; // its class in the style sheet, or NULL
} Token;

static bool is_among(Str word, const char *const *words, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (str_is(word, words[i])) return true;
  return false;
}

static Token read_word(const char *start) {
  bool number = isdigit((unsigned char)*start);
  const char *end = start + 1;
  while (isalnum((unsigned char)*end) || *end == '_' || (number && *end == '.')) end++;
  Str word = str_between(start, end);
  if (number) return (Token){end, "literal"};
  if (*start == '#' || is_among(word, keywords, COUNT(keywords))) return (Token){end, "keyword"};
  bool builtin = text_starts_with(start, "__") || is_among(word, builtins, COUNT(builtins));
  return (Token){end, builtin ? "builtin" : NULL};
}

static Token read_string(const char *start) {
  const char *end = start + 1;
  while (*end && *end != '"' && *end != '\n') end += *end == '\\' && end[1] ? 2 : 1;
  return (Token){end + (*end == '"'), "literal"};
}

static Token read_token(const char *at) {
  if (text_starts_with(at, "//"))
    return (Token){strchrnul(at, '\n'), at[strspn(at, "/ ")] == '@' ? "directive" : "comment"};
  if (text_starts_with(at, "/*")) {
    const char *close = strstr(at + 2, "*/");
    return (Token){close ? close + 2 : at + strlen(at), "comment"};
  }
  if (*at == '"') return read_string(at);
  if (isalnum((unsigned char)*at) || *at == '_' || *at == '#') return read_word(at);
  const char *end = at + 1;
  while (*end & 0x80) end++; // a character of several bytes stays whole
  return (Token){end, NULL};
}

// Each line is an element, so a token that spans lines is marked again on each.
static void put_token(Buffer *out, Arena *scratch, Str token, const char *kind) {
  for (const char *at = token.data, *end = at + token.size; at < end;) {
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    const char *piece = str_copy(scratch, str_between(at, newline ? newline : end));
    if (kind)
      html_printf(out, "<span class=\"%s\">%s</span>", kind, piece);
    else
      html_printf(out, "%s", piece);
    if (newline) html_printf(out, "\n</code><code>");
    at = newline ? newline + 1 : end;
  }
}

void html_source(Buffer *out, const char *source) {
  Arena scratch = {0};
  Str whole = str_of(source);
  while (whole.size && whole.data[whole.size - 1] == '\n') whole.size--;
  html_printf(out, "<pre class=\"source\"><code>");
  for (const char *at = str_copy(&scratch, whole); *at;) {
    Token token = read_token(at);
    put_token(out, &scratch, str_between(at, token.end), token.kind);
    at = token.end;
  }
  html_printf(out, "\n</code></pre>\n");
  arena_free(&scratch);
}

void html_diff(Buffer *out, const char *before, const char *after) {
  static const char *const classes[] = {
      [LINE_KEPT] = "kept", [LINE_REMOVED] = "removed", [LINE_ADDED] = "added", [LINE_GAP] = "gap"};
  Arena scratch = {0};
  Diff diff = diff_lines(&scratch, before, after);
  html_printf(out, "<pre class=\"diff\">");
  for (size_t i = 0; i < diff.count; i++)
    html_printf(out, "<code class=\"%s\">%s\n</code>", classes[diff.items[i].change],
                str_copy(&scratch, diff.items[i].text));
  html_printf(out, "</pre>\n");
  arena_free(&scratch);
}
