// optimise.h: code that gives the same values with less work, for runs that do not follow
// uninitialised data through each op.
#pragma once

#include "eval/device/sim/code/code.h"

// Each index keeps its count of instructions and runs as often as in the original, so the counters
// and the time model can go by the original. An op that is not needed becomes OP_NONE.
Code *code_optimise(Arena *arena, const Code *code);
