// html.h: writing the parts of a page.
#pragma once

#include "base/str.h"

// Like printf, but each `%s` is escaped, so no argument can become markup. It knows `%s`, `%d`,
// `%zu`, `%%` and `%f`, which prints one decimal.
PRINTF(2) void html_printf(Buffer *out, const char *format, ...);
