// output.h: the files that kernelite keeps current in a run's or a batch's folder.
//
// A file there that kernelite did not write, or that has changed since, is never overwritten. It is
// renamed, as best.cu to best.edited.cu or best.edited-2.cu, and `*notice` then tells the user so.
#pragma once

#include "base/ledger.h"

// Whether kernelite wrote a file with this content.
typedef bool OutputTest(const void *context, Str content);

// A NULL `text` removes the file.
bool output_write(const char **notice, Arena *arena, const char *path, const char *text,
                  OutputTest *is_ours, const void *context, Error *err);

// Ends the page with a comment that holds its checksum, by which the next call knows it.
bool output_write_page(const char **notice, Arena *arena, const char *path, const char *html,
                       Error *err);
