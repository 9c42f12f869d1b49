// bulk.h: bulk copies, plain and of a tensor's box.
#pragma once

#include "eval/device/sim/exec/state.h"

bool execute_bulk(Warp *warp, const Op *op, uint32_t mask);
