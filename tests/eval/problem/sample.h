// sample.h: problems for the tests of the formats.
#pragma once

#include "eval/problem/problem.h"
#include "tests/support/test.h"

// Loads a folder that holds this problem.json and a reference; NULL if it is refused.
const Problem *load_json(const char *folder, const char *json);

// Axes `rows`, `cols` and the fixed `width`; the scalar `eps`; the input `x`; the output `y`.
const Problem *sample_problem(void);
