// block.h: a block's memory and registers, which the next block reuses, and the turns of its warps.
#pragma once

#include "eval/device/sim/exec/state.h"

// The first block of a cluster stands for all of them.
Block *block_create(Launch *launch);
void block_start(Block *first, uint64_t index, BlockReport *report);
bool block_run(Block *first); // true once it has ended
