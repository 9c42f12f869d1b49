// cell.h: which kind of kernel this is. docs/search.md names the levels.
#pragma once

#include "eval/judge/inspect.h"

// From the counters of the evaluation's workloads, or from the traits alone if the simulator could
// not count. `launches` is the most that one run makes.
Cell cell_of(const Evaluation *evaluation, const Problem *problem, const KernelTraits *traits,
             size_t launches);
