// problem_loader.h: the problems that a server has read. To import one from PyTorch takes seconds,
// most of them to start Python, so that stays too.
#pragma once

#include "cmd/cli/invocation.h"
#include "cmd/serve/path_scope.h"

typedef struct ProblemLoader ProblemLoader;

// The loader and its problems live in the invocation's arena. A problem's folder may lie anywhere;
// any other path, and any link in that folder, must stay in the scope. No error quotes a file.
ProblemLoader *problem_loader_open(Invocation *invocation, Texts allowed_paths, Error *err);

const PathScope *problem_loader_scope(const ProblemLoader *loader);

// The problem as it was when it was first asked for.
const Problem *problem_loader_first(ProblemLoader *loader, const char *name, Error *err);

// The problem as it is now. It lasts at least as long as `arena`.
const Problem *problem_loader_latest(ProblemLoader *loader, Arena *arena, const char *name,
                                     Error *err);

// The problems of a set, as they are now.
bool problem_loader_gather(SetMembers *out, ProblemLoader *loader, Arena *arena, const char *set,
                           Error *err);
