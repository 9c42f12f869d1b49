// ledger.h: writes results into a user's folder without losing a file that kernelite did not write,
// or that has changed since. A hidden file in the folder lists the hashes of what was written.
#pragma once

#include "base/error.h"
#include "base/str.h"

// Whether writing `content` to `folder`/`name` loses nothing: the file is missing, empty, the same,
// a pipe or a device, or as the ledger knows it. `name` may have slashes.
bool ledger_may_replace(const char *folder, const char *name, Str content);

// Writes the file, whatever is there, and records it. It makes the folders on the way.
bool ledger_write(const char *folder, const char *name, Str content, Error *err);

// Records a file that the caller has just written piece by piece.
bool ledger_record(const char *folder, const char *name, Error *err);

// Writes the file after saving one that would be lost beside it, as NAME.kept-N.EXTENSION. `*kept`
// is that path, for the caller to tell the user, or NULL.
bool ledger_write_keeping(const char **kept, Arena *arena, const char *path, Str content,
                          Error *err);
