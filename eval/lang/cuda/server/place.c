#include "eval/lang/cuda/server/place.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "eval/lang/cuda/request.h"

// The start of a line, or of the last one.
static const char *line_start(const char *text, int line) {
  for (const char *end; line > 1 && (end = strchr(text, '\n')) && end[1]; line--) text = end + 1;
  return text;
}

const char *place_of_line(const char *text, int line) {
  text = line_start(text, line);
  return text + strspn(text, " \t");
}

// The quoted line differs from ours in its blanks, so the caret is placed by the other bytes.
static const char *caret_in(const char *text, const Diagnostic *diagnostic) {
  const char *at = place_of_line(text, diagnostic->line), *quoted = diagnostic->quoted;
  for (size_t i = 0; i < diagnostic->caret && quoted[i] && *at && *at != '\n'; i++)
    if (!isblank((unsigned char)quoted[i])) at += 1 + strspn(at + 1, " \t");
  return at;
}

// The source line of the last `.loc 1 LINE COLUMN` before a line of the PTX; file 1 is the source.
static int line_by_ptx(const char *ptx, int ptx_line) {
  static const char directive[] = ".loc\t1 ";
  const char *end = line_start(ptx, ptx_line);
  int line = 0;
  for (const char *at = ptx; (at = strstr(at, directive)) && at < end; at++)
    line = (int)strtol(at + strlen(directive), NULL, 10);
  return line;
}

// instantiation of "…" at line 4 of kernel.cu
static int line_by_context(Texts context) {
  EACH_VALUE (step, context) {
    if (!text_ends_with(step, " of " COMPILED_NAME)) continue;
    const char *number = step + strlen(step) - strlen(" of " COMPILED_NAME);
    while (number > step && isdigit((unsigned char)number[-1])) number--;
    return (int)strtol(number, NULL, 10);
  }
  return 0;
}

// The #include of the header, or of another in its folder.
static const char *include_of(const char *text, const char *header) {
  size_t size = strcspn(header, "/");
  for (const char *at = text; size && (at = strpbrk(at, "<\"")); at++)
    if (strncmp(at + 1, header, size + (header[size] == '/')) == 0) return at;
  return NULL;
}

const char *place_of_diagnostic(const char *text, const Diagnostic *diagnostic, const char *ptx) {
  if (text_equal(diagnostic->file, COMPILED_NAME)) return caret_in(text, diagnostic);
  int line = line_by_context(diagnostic->context);
  if (!*diagnostic->file && ptx) line = line_by_ptx(ptx, diagnostic->line);
  return line > 0 ? place_of_line(text, line) : include_of(text, diagnostic->file);
}
