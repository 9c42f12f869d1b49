// document_formats.h: a document in the format that the user chose.
#pragma once

#include "cmd/report/document.h"

// "html", "md", "csv" and "json", then NULL.
extern const char *const document_formats[];

// `format` is one of those. Only CSV can fail: if no table has the key `csv_table`.
bool document_print(Buffer *out, const Document *document, const char *format, Error *err);

// Writes a page that a run or a batch keeps in its folder. If the page that is there may have been
// edited, it is kept under another name, and `*notice` says so; otherwise that is NULL.
bool document_publish(const char **notice, const Document *document, const char *path, Error *err);
