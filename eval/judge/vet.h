// vet.h: tests of the problem itself.
#pragma once

#include "eval/judge/oracle.h"

// An input error if zeros, a constant or a copy of an input would pass at the timed shapes, or if
// an input makes no difference, unless the problem allows that.
bool vet_problem(Oracle *oracle, Error *err);
