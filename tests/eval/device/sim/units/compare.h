// compare.h: two vector units against each other.
#pragma once

#include "eval/device/sim/lanes/units.h"

// The name of the first function in which they differ, on edge values and seeded random ones; or
// NULL. Every NaN counts as the same.
const char *units_differ(const Lanes *first, const Lanes *second);
