// load.h: loads and stores, between the rows of registers and memory.
#pragma once

#include "eval/device/sim/exec/state.h"

bool execute_load(Warp *warp, const Op *op, uint32_t mask);
bool execute_store(Warp *warp, const Op *op, uint32_t mask);
