// checker.h: runs a problem's check.cu or check.py.
#pragma once

#include "eval/judge/oracle/oracle.h"

// `*objection` is NULL if the file accepts `got`, which has an array for each tensor. `output` must
// be whole, and on the host.
bool checker_run(const char **objection, Arena *arena, const Oracle *oracle,
                 const ReferenceOutput *output, const Array *got, Error *err);
