// optimise.h: code that gives the same values with less work, for runs that do not follow
// uninitialised data through each op.
#pragma once

#include "eval/device/sim/code/code.h"

// Every op keeps its index and its count of instructions, so the counters and the time model see
// the original. One that is not needed becomes OP_NONE.
Code *code_optimise(Arena *arena, const Code *code);
