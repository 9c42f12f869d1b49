// barrier.h: barriers, and the exits of threads. As on a GPU, one that has exited is not waited
// for.
#pragma once

#include "eval/device/sim/exec/state.h"

bool execute_barrier(Warp *warp, const Op *op, uint32_t mask);
bool execute_exit(Warp *warp, const Op *op, uint32_t mask);

// Reports why a block in which nothing can run has not ended.
void barrier_report_deadlock(Block *block);

bool execute_register_limit(Warp *warp, const Op *op, uint32_t mask);

// In a deadlock: true, with a finding, if a warp waits for registers.
bool barrier_report_starvation(Block *block);
