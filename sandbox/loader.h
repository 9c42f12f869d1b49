// loader.h: what the dynamic loader needs to start a program.
#pragma once

#include "sandbox/files.h"

void loader_grant(Grants *grants, Arena *arena, const char *program);

// LD_LIBRARY_PATH's folders that exist, made absolute.
Texts loader_path(Arena *arena);
