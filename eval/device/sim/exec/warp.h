// warp.h: the interpreter.
#pragma once

#include "eval/device/sim/exec/state.h"

// warp.c
void warp_run(Warp *warp);
