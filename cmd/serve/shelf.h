// shelf.h: the problems that a server has read. To import one from PyTorch takes seconds, most of
// them to start Python, so that stays too.
#pragma once

#include "cmd/cli/invocation.h"

typedef struct Shelf Shelf;

// The shelf and its problems live in the call's arena.
Shelf *shelf_open(Invocation *invocation);

// The problem as it was when it was first asked for.
const Problem *shelf_first(Shelf *shelf, const char *name, Error *err);

// The problem as it is now. It lasts at least as long as `arena`.
const Problem *shelf_latest(Shelf *shelf, Arena *arena, const char *name, Error *err);

// The same for the problems of a set.
bool shelf_gather(SetMembers *out, Shelf *shelf, Arena *arena, const char *set, Error *err);
