// explain.h: turns diagnostics into what a person or a model needs to repair the source.
#pragma once

#include "eval/lang/cuda/request.h"
#include "eval/lang/cuda/server/log.h"

// What to do about a source that takes the compiler past its limits.
#define EXPLAIN_BOMB                                                                               \
  "look for runaway templates, macros or unrolling, and for huge arrays with initial values"

// Sets `malformed` if the source defines a tunable again, or tests one in an #if.
bool explain_tunables(Finding *out, Arena *arena, const CompileRequest *request,
                      Diagnostics diagnostics);

// Why the source did not compile. `ptx` places ptxas's errors in the source, and may be NULL.
void explain_errors(Finding *out, Arena *arena, const CompileRequest *request,
                    Diagnostics diagnostics, const char *ptx);

// Sets `malformed` for entry `index`, which the source does not define as a __global__ function.
void explain_missing_entry(Finding *out, const CompileRequest *request, size_t index);
