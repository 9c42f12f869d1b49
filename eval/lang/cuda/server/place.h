// place.h: where in the source's text a message should point.
#pragma once

#include "eval/lang/cuda/server/log.h"

// The first word of a line, or of the last line if there are fewer.
const char *place_of_line(const char *text, int line);

// An error in a header is placed where the source led to it, and one of ptxas through `ptx`, which
// may be NULL. NULL if there is no such place.
const char *place_of_diagnostic(const char *text, const Diagnostic *diagnostic, const char *ptx);
