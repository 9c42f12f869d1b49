// log.h: NVRTC's log, as a list of diagnostics.
#pragma once

#include "base/str.h"

typedef struct {
  bool is_error;    // else a warning
  const char *file; // "" if it comes from a later stage than the front end
  int line;         // in `file`; for a later stage, in the PTX, or 0
  const char *text;
  Texts details;      // the indented lines that explain it
  Texts context;      // the instantiations that led to it, the innermost first
  const char *quoted; // the line of source, or ""
  size_t caret;       // in `quoted`, in bytes
} Diagnostic;

typedef VEC(Diagnostic) Diagnostics;

// Errors and warnings, without notes, remarks and counts.
Diagnostics log_parse(Arena *arena, const char *log);
