// user_headers.h: the folders of --include, as they are at one moment.
#pragma once

#include "base/hash.h"

typedef struct {
  // Files and whole folders, which cover all but hidden files. A compiler's message quotes what a
  // kernel includes, and a project's folder may hold a .env or a .git.
  Texts readable;
  Digest stamp; // changes when any of them does
} UserHeaders;

UserHeaders user_headers_scan(Arena *arena, Texts folders);
