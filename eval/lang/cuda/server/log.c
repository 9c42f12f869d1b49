#include "eval/lang/cuda/server/log.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "eval/lang/cuda/request.h"

// kernel.cu(3): error: identifier "x" is undefined
// kernel.cu(2): warning #193-D: zero used for undefined preprocessing identifier "N"
static bool read_front_end(Diagnostic *out, Arena *arena, const char *line) {
  const char *close = strstr(line, "): "), *number = close;
  if (!close) return false;
  while (number > line && isdigit((unsigned char)number[-1])) number--;
  const char *kind = close + strlen("): "), *colon = strstr(kind, ": ");
  if (number == line || number[-1] != '(' || !colon) return false;
  out->is_error = memmem(kind, (size_t)(colon - kind), "error", strlen("error")) != NULL;
  out->file = str_copy(arena, str_between(line, number - 1));
  out->line = (int)strtol(number, NULL, 10);
  out->text = colon + strlen(": ");
  return out->is_error || text_starts_with(kind, "warning");
}

static bool read_end_of_source(Diagnostic *out, const char *line) {
  static const char mark[] = "At end of source: error: ";
  if (!text_starts_with(line, mark)) return false;
  *out = (Diagnostic){.is_error = true,
                      .file = COMPILED_NAME,
                      .line = INT_MAX,
                      .text = line + strlen(mark),
                      .quoted = ""};
  return true;
}

// ptxas application ptx input, line 25; error   : Unknown modifier '.bar'
// ptxas fatal   : Unresolved extern function '_Z1gf'
// Error: Formal parameter space overflowed
static bool read_back_end(Diagnostic *out, const char *line) {
  static const char *const marks[] = {"error   : ", "fatal   : ", "error: ", "Error: "};
  if (strstr(line, "aborted due to errors") || strstr(line, "): note")) return false;
  const char *place = strstr(line, "ptx input, line ");
  for (size_t i = 0; i < COUNT(marks); i++) {
    const char *mark = strstr(line, marks[i]);
    if (!mark) continue;
    *out =
        (Diagnostic){.is_error = true, .file = "", .text = mark + strlen(marks[i]), .quoted = ""};
    if (place) out->line = (int)strtol(place + strlen("ptx input, line "), NULL, 10);
    return true;
  }
  return false;
}

// A caret shows that the line before it was no detail, but the source. Notes on a diagnostic stand
// between its source and its context, with lines of their own.
static void read_indented(Diagnostic *diagnostic, Arena *arena, const char *line, bool in_note) {
  size_t indent = strspn(line, " \t");
  const char *context = strstr(line, "instantiation of ");
  if (context) PUSH(arena, diagnostic->context, context);
  if (context || in_note || *diagnostic->quoted) return;
  if (text_equal(line + indent, "^") && diagnostic->details.count) {
    diagnostic->quoted = diagnostic->details.items[--diagnostic->details.count];
    diagnostic->caret = indent;
  } else {
    PUSH(arena, diagnostic->details, line);
  }
}

Diagnostics log_parse(Arena *arena, const char *log) {
  Diagnostics all = {0};
  bool in_note = false;
  for (Str piece, rest = str_of(log); str_split(&piece, &rest, '\n');) {
    const char *line = str_copy(arena, piece);
    if (isblank((unsigned char)line[0])) {
      if (all.count) read_indented(&all.items[all.count - 1], arena, line, in_note);
      continue;
    }
    Diagnostic next = {.quoted = ""};
    in_note = !read_front_end(&next, arena, line) && !read_end_of_source(&next, line) &&
              !read_back_end(&next, line);
    if (!in_note) PUSH(arena, all, next);
  }
  return all;
}
