#include "cmd/report/document.h"

void document_add(Document *document, DocumentBlock block) {
  PUSH(document->arena, document->blocks, block);
}

void document_say(Document *document, DocumentBlockKind kind, const char *format, ...) {
  document_add(document, (DocumentBlock){kind, .text = TEXT_OF_ARGUMENTS(document->arena, format)});
}

void document_add_table(Document *document, DocumentBlockKind kind, const char *key, Table table) {
  document_add(document, (DocumentBlock){kind, .key = key, .table = table});
}

void document_label_timing(Document *document, bool measured) {
  if (measured)
    document_say(document, BLOCK_NOTE, "Every time here was measured on the GPU.");
  else
    document_say(document, BLOCK_WARNING,
                 "Every time here is modelled by the simulator, not measured on a GPU.");
}
