// html_code.h: kernels and their changes as HTML.
#pragma once

#include "base/str.h"

// A kernel, with its syntax marked and its lines numbered.
void html_source(Buffer *out, const char *source);

// The lines that differ, each change with a few lines around it.
void html_diff(Buffer *out, const char *before, const char *after);
