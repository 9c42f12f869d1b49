// headers.h: the folders of --include as one blob, so that workers need no copy of their own.
#pragma once

#include "base/error.h"
#include "base/str.h"

enum { HEADERS_MAX_FILES = 50000, HEADERS_MAX_DEPTH = 32, HEADERS_MAX_BYTES = 256 * MIB };

// Hidden files are left out, and so are links that lead out of the folders, which a sandbox
// could not follow either.
bool headers_pack(Str *out, Arena *arena, Texts folders, Error *err);

// Writes them into temporary folders, which go with the arena. `packed` has a NUL after it, and is
// not trusted.
bool headers_unpack(Texts *out, Arena *arena, Str packed, Error *err);
