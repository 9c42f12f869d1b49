// path_scope.h: the files that a server's client may name. Answers quote what the server reads, so
// a client must not reach the user's other files, or the server's environment in /proc.
#pragma once

#include "eval/problem/problem.h"

typedef struct {
  Texts folders; // real paths
} PathScope;

// The working folder, and the folders and files that the user has allowed.
bool path_scope_open(PathScope *out, Arena *arena, Texts allowed, Error *err);

// Refuses a path that leads outside the scope and outside `also`, a folder that may be NULL. A path
// that leads nowhere passes, since it may be a bundled name.
bool path_scope_check(const PathScope *scope, const char *also, const char *path, Error *err);

// The text of a kernel's file, which may also lie in the problem's folder.
const char *path_scope_read_kernel(Arena *arena, const PathScope *scope, const Problem *problem,
                                   const char *path, Error *err);
