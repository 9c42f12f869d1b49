// cluster.h: the barrier of a cluster.
#pragma once

#include "eval/device/sim/exec/state.h"

// Call when lanes of the warp have exited, as the barrier no longer waits for them.
void cluster_note_exit(Warp *warp);

bool execute_cluster_barrier(Warp *warp, const Op *op, uint32_t mask);
