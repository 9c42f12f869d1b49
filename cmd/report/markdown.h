// markdown.h: a document as Markdown.
#pragma once

#include "cmd/report/document.h"

void document_to_markdown(Buffer *out, const Document *document);
