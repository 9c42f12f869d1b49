// slice.h: the part of a kernel that works out its addresses.
#pragma once

#include "eval/device/sim/code/code.h"

// The least of `code` that finds the addresses of its global stores and, `with_loads`, its loads.
Code *code_slice(Arena *arena, const Code *code, bool with_loads);
