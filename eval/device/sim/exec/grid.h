// grid.h: runs every block of a launch, on several cores where that cannot change the result.
//
// The result is that of running the blocks in order. Each core takes the next batch of blocks, and
// its atomics on global memory wait until all earlier batches have ended. If the blocks of two
// cores turn out to have used the same bytes, the session `needs_one_core`, and must start again.
#pragma once

#include "eval/device/sim/exec/session.h"

// Adds what the blocks did to `usage`. False if the launch did not get to its end.
bool grid_run(LaunchUsage *usage, Arena *arena, Launch *launch, int cores);
