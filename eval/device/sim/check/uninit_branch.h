// uninit_branch.h: branches on uninitialised data.
#pragma once

#include "eval/device/sim/exec/state.h"

// True if uninitialised data decides the branch in none of the lanes. Otherwise it has either
// made paths of them all, or stopped the launch.
bool uninit_skip_branch(Warp *warp, const Op *branch, uint32_t mask);
