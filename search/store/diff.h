// diff.h: how one text became another, line by line, as git tells it.
#pragma once

#include "base/str.h"

typedef enum { LINE_KEPT, LINE_REMOVED, LINE_ADDED, LINE_GAP } LineChange;

typedef struct {
  LineChange change;
  Str text;
} DiffLine;

typedef VEC(DiffLine) Diff;

// The changed lines, each with up to three kept ones around it. A LINE_GAP stands between two
// hunks.
Diff diff_lines(Arena *arena, const char *before, const char *after);
