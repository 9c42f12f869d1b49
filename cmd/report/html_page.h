// html_page.h: a document as one page, which needs no other file.
#pragma once

#include "cmd/report/document.h"

void document_to_html(Buffer *out, const Document *document);
