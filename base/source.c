#include "base/source.h"

#include <ctype.h>
#include <string.h>

#include "base/unicode.h"

enum { CONTEXT_BYTES = 100, LONGEST_WORD = 63 };

int source_line(Source source, const char *at) {
  int line = 1;
  for (const char *p = source.text; p < at; p++) line += *p == '\n';
  return line;
}

// Of a long line, only the part around `at` is shown.
static void quote_line(Buffer *out, Source source, const char *at) {
  const char *begin = at, *end = at;
  while (begin > source.text && begin[-1] != '\n' && at - begin < CONTEXT_BYTES) begin--;
  while (*end && *end != '\n' && end - at < CONTEXT_BYTES) end++;
  buffer_printf(out, "\n  %.*s\n  ", STR_ARG(str_between(begin, end)));
  for (Str before = str_between(begin, at); before.size;)
    buffer_putc(out, unicode_next(&before) == '\t' ? '\t' : ' ');
  buffer_putc(out, '^');
}

void source_error(Error *err, Source source, const char *at, const char *format, ...) {
  SCOPED Arena arena = {0};
  Buffer out = {.arena = &arena};
  buffer_printf(&out, "%s:%d: %s", source.name, source_line(source, at),
                TEXT_OF_ARGUMENTS(&arena, format));
  quote_line(&out, source, at);
  error_set(err, ERROR_INPUT, "%s", buffer_text(&out));
}

static bool same_letter(char a, char b) {
  return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// Insertions, deletions, changes and swaps of neighbours, whatever the case.
static size_t edit_distance(Str a, Str b) {
  size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
  for (size_t i = 0; i <= a.size; i++) {
    for (size_t j = 0; j <= b.size; j++) {
      size_t best = i + j;
      if (i && j) {
        size_t change = cost[i - 1][j - 1] + !same_letter(a.data[i - 1], b.data[j - 1]);
        best = MIN(change, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
      }
      if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
        best = MIN(best, cost[i - 2][j - 2] + 1);
      cost[i][j] = best;
    }
  }
  return cost[a.size][b.size];
}

const char *did_you_mean(Arena *arena, Str word, const char *const *choices, size_t count) {
  const char *closest = NULL;
  size_t limit = word.size == 1 ? 1 : 2 + word.size / 5;
  for (size_t i = 0; i < count && word.size <= LONGEST_WORD; i++) {
    if (strlen(choices[i]) > LONGEST_WORD) continue;
    size_t distance = edit_distance(word, str_of(choices[i]));
    if (distance < limit) closest = choices[i], limit = distance;
  }
  return closest ? text_format(arena, " (did you mean `%s`?)", closest) : "";
}
