#include "cmd/export/literal.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/unicode.h"

// A `?` could start a trigraph.
static void write_escaped(Buffer *out, unsigned char byte) {
  if (byte == '\n')
    buffer_puts(out, "\\n");
  else
    buffer_printf(out,
                  byte < ' ' || byte == '?' ? "\\%03o"
                  : strchr("\"\\", byte)    ? "\\%c"
                                            : "%c",
                  byte);
}

const char *literal_string(Arena *arena, const char *text) {
  Buffer out = {.arena = arena};
  for (const char *at = text; *at; at++) write_escaped(&out, (unsigned char)*at);
  return text_format(arena, "\"%s\"", buffer_text(&out));
}

const char *literal_bytes(Arena *arena, Str bytes) {
  enum { LINE_BYTES = 200 };
  Buffer out = {.arena = arena};
  for (size_t i = 0, line_start = 0; i < bytes.size; i++) {
    unsigned char byte = (unsigned char)bytes.data[i];
    byte > '~' ? buffer_printf(&out, "\\%03o", byte) : write_escaped(&out, byte);
    if (byte != '\n' && out.size - line_start < LINE_BYTES) continue;
    buffer_puts(&out, "\"\n\"");
    line_start = out.size;
  }
  return text_format(arena, "\"%s\"", buffer_text(&out));
}

static bool starts_refused_word(const char *at) {
  static const char *const words[] = {"pass", "try", "except"};
  for (size_t i = 0; i < COUNT(words); i++)
    if (text_starts_with(at, words[i]) && !isalnum((unsigned char)at[strlen(words[i])]))
      return true;
  return false;
}

const char *literal_block(Arena *arena, const char *text) {
  Buffer out = {.arena = arena};
  buffer_puts(&out, "\"\"\"\\\n");
  for (const char *at = text; *at; at++) {
    bool could_close = *at == '"' && (!at[1] || (at[1] == '"' && (!at[2] || at[2] == '"')));
    bool escaped =
        *at == '\r' || ((at == text || !isalnum((unsigned char)at[-1])) && starts_refused_word(at));
    buffer_printf(&out, escaped ? "\\x%02x" : *at == '\\' || could_close ? "\\%c" : "%c", *at);
  }
  buffer_puts(&out, "\"\"\"");
  return buffer_text(&out);
}

const char *literal_comment(Arena *arena, const char *text) {
  char *line = unicode_printable(arena, text);
  for (char *at = line; (at = strpbrk(at, "\n\t\\\"")); at++)
    *at = *at == '\\' ? '/' : *at == '"' ? '\'' : ' ';
  return line;
}

// A backslash at the end would join the next line to the comment.
const char *literal_comment_lines(Arena *arena, const char *text) {
  Buffer out = {.arena = arena};
  for (Str line, rest = str_of(unicode_printable(arena, text)); str_split(&line, &rest, '\n');) {
    const char *trimmed = str_copy(arena, str_trim(line));
    bool joins = text_ends_with(trimmed, "\\") || text_ends_with(trimmed, "?\?/");
    buffer_printf(&out, "//%s%.*s%s\n", line.size ? " " : "", STR_ARG(line), joins ? " //" : "");
  }
  return buffer_text(&out);
}

const char *literal_real(Arena *arena, double value) {
  const char *text = text_format(arena, "%.15g", value);
  if (strtod(text, NULL) != value) text = text_format(arena, "%.17g", value);
  return strpbrk(text, ".e") ? text : text_format(arena, "%s.0", text);
}

const char *literal_identifier(Arena *arena, const char *name) {
  enum { LONGEST = 100 };
  Buffer out = {.arena = arena};
  if (!isalpha((unsigned char)*name)) buffer_puts(&out, "op_");
  for (const char *at = name; *at && out.size < LONGEST; at++) {
    if (isalnum((unsigned char)*at))
      buffer_putc(&out, (char)tolower((unsigned char)*at));
    else if (!text_ends_with(buffer_text(&out), "_"))
      buffer_putc(&out, '_');
  }
  out.size -= text_ends_with(buffer_text(&out), "_");
  return buffer_text(&out);
}
