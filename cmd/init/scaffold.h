// scaffold.h: the files of a new problem. Each is named by its path in the problem's folder.
#pragma once

#include "eval/problem/problem.h"

// A small problem that runs as it is, with a reference and a tunable seed.
Sources scaffold_starter(Arena *arena);

// A problem whose reference is the user's kernel. Each pointer becomes a tensor, each integer an
// axis and each float a scalar; the shapes, and the launch if the file has none, are guesses.
bool scaffold_from_kernel(Sources *out, Arena *arena, Source kernel, Error *err);
