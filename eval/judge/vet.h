// vet.h: tests of the problem itself.
#pragma once

#include "eval/judge/test_suite.h"

// An input error if zeros, a constant or a copy of an input would pass at the timed shapes, or if
// an input makes no difference, unless the problem allows that.
bool vet_problem(TestSuite *suite, Error *err);
