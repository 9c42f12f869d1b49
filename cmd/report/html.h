// html.h: a document as one page, which needs no other file, and the writing of its parts.
#pragma once

#include "base/str.h"
#include "cmd/report/document.h"

// Like printf, but each `%s` is escaped, so no argument can become markup. It knows `%s`, `%d`,
// `%zu`, `%%` and `%f`, which prints one decimal.
PRINTF(2) void html_printf(Buffer *out, const char *format, ...);

void document_to_html(Buffer *out, const Document *document);
