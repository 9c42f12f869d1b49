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
  return (*out = str_index(str_of(name), names, VERDICT_COUNT)) < VERDICT_COUNT;
}

void finding_set(Finding *finding, Verdict verdict, const char *format, ...) {
  SCOPED Arena arena = {0}; // an argument may be the old message
  snprintf(finding->message, sizeof finding->message, "%s", TEXT_OF_ARGUMENTS(&arena, format));
  finding->verdict = verdict;
}
