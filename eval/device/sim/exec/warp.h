// warp.h: the interpreter.
#pragma once

#include "eval/device/sim/exec/state.h"

// Runs the warp until it ends, or all its lanes wait.
void warp_run(Warp *warp);
