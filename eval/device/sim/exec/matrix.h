// matrix.h: the tensor cores, and the loads and stores of their tiles.
#pragma once

#include "eval/device/sim/exec/state.h"

// Runs an op that needs the whole warp, which is there.
void matrix_run(Warp *warp, const Op *op);
