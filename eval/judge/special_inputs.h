// special_inputs.h: checks a kernel on values that real models produce: masks, rows of zeros, a
// large mean, ties and ignored labels. Each is used only where the reference stays finite.
#pragma once

#include "eval/judge/kernel_run.h"

// At an odd shape, and at smaller shapes that take the workloads' launches.
bool check_special_inputs(KernelRun *run, Error *err);
