#include "search/operators/notes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/unicode.h"
#include "search/llm/reply.h"

enum { OBJECTION_BYTES = 1000 };

#define MARKUP " \t*_`"

// What follows `label` at the start of the line, or NULL if that is not there.
static const char *after_label(const char *line, const char *label) {
  line += strspn(line, MARKUP "#>-");
  if (strncasecmp(line, label, strlen(label)) != 0) return NULL;
  line += strlen(label);
  return line + strspn(line, MARKUP);
}

// The text of a line "label: text", or NULL.
static const char *labelled(Arena *arena, const char *line, const char *label, size_t limit) {
  const char *rest = after_label(line, label);
  if (!rest || *rest++ != ':') return NULL;
  Str text = str_trim(str_of(rest + strspn(rest, "*_ ")));
  if (text.size && *line == '`' && text.data[text.size - 1] == '`') text.size--;
  return text.size ? unicode_truncate(arena, str_copy(arena, text), limit) : NULL;
}

// Reads "4, #7 and 9", and stops where prose begins: its numbers are no plans.
static void read_numbers(Notes *notes, Arena *arena, const char *text) {
  while (notes->plans.drop.count < MAX_OPEN_PLANS) {
    text += strspn(text, " ,#");
    if (text_starts_with(text, "and ")) text += strlen("and") + strspn(text + strlen("and"), " #");
    if (!isdigit((unsigned char)*text)) return;
    char *end;
    long number = strtol(text, &end, 10);
    if (number <= INT32_MAX) PUSH(arena, notes->plans.drop, (int)number);
    text = end;
  }
}

static void read_line(Notes *notes, Arena *arena, const char *line) {
  if (!notes->plans.stated) notes->plans.stated = labelled(arena, line, "plan", PLAN_MAX_BYTES);
  const char *objection = labelled(arena, line, "reject", OBJECTION_BYTES);
  if (objection || after_label(line, "accept")) notes->objection = objection;
  const char *next = labelled(arena, line, "next", PLAN_MAX_BYTES);
  if (next && notes->plans.next.count < MAX_NEXT_IDEAS) PUSH(arena, notes->plans.next, next);
  const char *drop = labelled(arena, line, "drop", PLAN_MAX_BYTES);
  if (drop) read_numbers(notes, arena, drop);
}

static const char *read_guidance(Arena *arena, const char *answer) {
  const char *begin = strstr(answer, "<guidance>");
  const char *end = begin ? strstr(begin, "</guidance>") : NULL;
  return end ? str_copy(arena, str_trim(str_between(begin + strlen("<guidance>"), end))) : NULL;
}

Notes notes_read(Arena *arena, const char *reply) {
  Notes notes = {.guidance = read_guidance(arena, reply_answer(arena, reply))};
  for (Str line, rest = str_of(reply_prose(arena, reply)); str_split(&line, &rest, '\n');)
    read_line(&notes, arena, str_copy(arena, line));
  return notes;
}
