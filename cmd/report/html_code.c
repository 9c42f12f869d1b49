#include "cmd/report/html_code.h"

#include <string.h>

#include "cmd/report/html.h"
#include "eval/cpp_token.h"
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

// Its class in the style sheet, or NULL. `start` is that of the whole text.
static const char *class_of(CppToken token, const char *start) {
  const char *at = token.text.data;
  switch (token.kind) {
  case CPP_LINE_COMMENT: return at[strspn(at, "/ ")] == '@' ? "directive" : "comment";
  case CPP_BLOCK_COMMENT: return "comment";
  case CPP_NUMBER:
  case CPP_LITERAL: return "literal";
  case CPP_SIGN: return *at == '#' ? "keyword" : NULL;
  case CPP_WORD:
    if ((at > start && at[-1] == '#') || IS_AMONG(token.text, keywords)) return "keyword";
    return text_starts_with(at, "__") || IS_AMONG(token.text, builtins) ? "builtin" : NULL;
  default: return NULL;
  }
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
  SCOPED Arena scratch = {0};
  Str whole = str_of(source);
  while (whole.size && whole.data[whole.size - 1] == '\n') whole.size--;
  html_printf(out, "<pre class=\"source\"><code>");
  const char *start = str_copy(&scratch, whole), *at = start;
  for (CppToken token; (token = cpp_next_token(&at)).kind != CPP_END;)
    put_token(out, &scratch, token.text, class_of(token, start));
  html_printf(out, "\n</code></pre>\n");
}

void html_diff(Buffer *out, const char *before, const char *after) {
  static const char *const classes[] = {
      [LINE_KEPT] = "kept", [LINE_REMOVED] = "removed", [LINE_ADDED] = "added", [LINE_GAP] = "gap"};
  SCOPED Arena scratch = {0};
  Diff diff = diff_lines(&scratch, before, after);
  html_printf(out, "<pre class=\"diff\">");
  for (size_t i = 0; i < diff.count; i++)
    html_printf(out, "<code class=\"%s\">%s\n</code>", classes[diff.items[i].change],
                str_copy(&scratch, diff.items[i].text));
  html_printf(out, "</pre>\n");
}
