// files.h: confines access to files, with Landlock.
#pragma once

#include "sandbox/policy.h"

typedef enum { GRANT_READ, GRANT_WRITE, GRANT_EXECUTE, GRANT_LIST, GRANT_SCRATCH } FileAccess;

typedef struct {
  const char *path;
  FileAccess access;
} Grant;

typedef VEC(Grant) Grants;

bool files_can_be_confined(void);
void files_grant(Grants *grants, Arena *arena, const char *pattern, FileAccess access);
Grants files_of_policy(Arena *arena, const SandboxPolicy *policy);
bool files_confine(Grants grants);

// What the dynamic loader needs to start a program.
void loader_grant(Grants *grants, Arena *arena, const char *program);

// LD_LIBRARY_PATH's folders that exist, made absolute.
Texts loader_path(Arena *arena);
