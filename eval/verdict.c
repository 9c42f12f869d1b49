#include "eval/verdict.h"

#include <stdio.h>
#include <string.h>

#include "base/str.h"

static const char *const names[VERDICT_COUNT] = {
    "ok",   "malformed", "compile_error", "wrong",       "fault",
    "race", "timeout",   "cheat",         "unsupported", "unverified",
};

const char *verdict_name(Verdict verdict) {
  return names[verdict];
}

bool verdict_parse(Verdict *out, const char *name) {
  for (*out = 0; *out < VERDICT_COUNT; ++*out)
    if (text_equal(name, names[*out])) return true;
  return false;
}

void finding_set(Finding *finding, Verdict verdict, const char *format, ...) {
  char text[sizeof finding->message]; // an argument may be the old message
  va_list args;
  va_start(args, format);
  vsnprintf(text, sizeof text, format, args);
  va_end(args);
  memcpy(finding->message, text, strlen(text) + 1);
  finding->verdict = verdict;
}
