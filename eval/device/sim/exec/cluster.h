// cluster.h: the barrier of a cluster.
#pragma once

#include "eval/device/sim/exec/state.h"

// Some of the warp's lanes have exited.
void cluster_note_exit(Warp *warp);

bool execute_cluster_barrier(Warp *warp, const Op *op, uint32_t mask);
