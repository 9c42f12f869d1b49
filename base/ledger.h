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

#define EDITED_MARK ".edited"

// A free name under which to keep a user's file: best.edited.cu, then best.edited-2.cu.
const char *ledger_name_for_edits(Arena *arena, const char *path);

// Writes the file, after copying one that would be lost to such a name. `*kept` is that name, for
// the caller to tell the user, or NULL.
bool ledger_write_keeping(const char **kept, Arena *arena, const char *path, Str content,
                          Error *err);
