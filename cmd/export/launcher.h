// launcher.h: a kernel file's directives as host code, which every target shares.
#pragma once

#include "eval/plan/kernel.h"

// The data of templates/program.cu: the device code, once for each tuning, and a function
// `kernelite::NAME::run` that does what eval/plan/plan.c plans. The kernel may be of a view of
// `problem`. Template arguments take `arch` and `sm_count` from `chip`.
bool launcher_describe(cJSON *object, Arena *arena, const char *name, const Kernel *kernel,
                       const Problem *problem, const Chip *chip, Error *err);

// Whether a caller gives its value: it is neither fixed nor derived.
bool axis_varies(const Axis *axis);
