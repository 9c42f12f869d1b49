// parse.h: reads problem.json.
#pragma once

#include "eval/problem/spec.h"

typedef enum {
  PROBLEM_FROM_FOLDER, // the files that fills name are read from the problem's folder
  PROBLEM_FROM_MEMORY, // the problem holds them already
  PROBLEM_FROM_STORE,  // likewise, and fills are not held to their dtypes, so that every run opens
} ProblemSource;

// Fills in a problem whose `json` and `folder` are set.
bool problem_parse(Problem *problem, Arena *arena, ProblemSource source, Error *err);
