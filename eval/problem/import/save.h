// save.h: a problem as a folder.
#pragma once

#include "eval/problem/problem.h"

// Overwrites nothing. If the folder has a file of the problem's with other content, that is an
// input error, and nothing is written.
bool problem_save(const Problem *problem, const char *folder, Error *err);
