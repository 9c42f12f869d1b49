#include "cmd/export/python_text.h"

#include <string.h>

#include "eval/lang/cuda/scan.h"

const char *replace_word(Arena *arena, const char *text, const char *word,
                         const char *replacement) {
  Buffer out = {.arena = arena};
  size_t size = strlen(word);
  for (const char *at = text; *at;) {
    bool matches = text_starts_with(at, word) && !scan_is_word_part(at[size]) &&
                   (at == text || !scan_is_word_part(at[-1]));
    buffer_append(&out, matches ? str_of(replacement) : (Str){at, 1});
    at += matches ? size : 1;
  }
  return buffer_text(&out);
}

// What is open at the end of a line of Python.
typedef struct {
  int brackets;
  const char *quotes; // of a string, or NULL
  bool continued;
} Open;

static const char *quotes_at(const char *at) {
  static const char *const kinds[] = {"\"\"\"", "'''", "\"", "'"};
  for (size_t i = 0; i < COUNT(kinds); i++)
    if (text_starts_with(at, kinds[i])) return kinds[i];
  return NULL;
}

static void read_line(Open *open, const char *at) {
  open->continued = text_ends_with(at, "\\");
  for (; *at && (open->quotes || *at != '#'); at++) {
    const char *quotes = open->quotes ? open->quotes : quotes_at(at);
    if (*at == '\\' && at[1]) {
      at++;
    } else if (quotes && text_starts_with(at, quotes)) {
      open->quotes = open->quotes ? NULL : quotes;
      at += strlen(quotes) - 1;
    } else if (!open->quotes) {
      open->brackets += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
    }
  }
}

const char *python_without_forward(Arena *arena, const char *text, int64_t lines) {
  Buffer out = {.arena = arena};
  Open open = {0};
  size_t dropping = SIZE_MAX; // what is indented more than this
  for (Str piece, rest = str_of(text); lines-- > 0 && str_split(&piece, &rest, '\n');) {
    const char *line = str_copy(arena, piece), *statement = line + strspn(line, " \t");
    size_t indent = (size_t)(statement - line);
    bool starts = !open.brackets && !open.quotes && !open.continued && !strchr("#", *statement);
    if (starts && indent <= dropping && dropping != SIZE_MAX) {
      buffer_putc(&out, '\n');
      dropping = SIZE_MAX;
    }
    if (starts && indent && dropping == SIZE_MAX && text_starts_with(statement, "def forward(")) {
      buffer_printf(&out, "%.*sdef forward(self, *args): ...\n", (int)indent, line);
      dropping = indent;
    }
    if (dropping == SIZE_MAX && !text_starts_with(line, "from __future__"))
      buffer_printf(&out, "%s\n",
                    starts && text_starts_with(statement, "except")
                        ? line
                        : replace_word(arena, line, "except", "but for"));
    read_line(&open, line);
  }
  return str_copy(arena, str_trim(buffer_str(&out)));
}

const char *python_indented(Arena *arena, const char *text) {
  Buffer out = {.arena = arena};
  for (Str line, rest = str_of(text); str_split(&line, &rest, '\n');)
    buffer_printf(&out, "%s%.*s\n", line.size ? "    " : "", STR_ARG(line));
  return buffer_text(&out);
}
