// exchange.h: shuffles, votes, matches and reductions: what lanes do once all those named are
// there.
#pragma once

#include "eval/device/sim/exec/state.h"

bool execute_exchange(Warp *warp, const Op *op, uint32_t mask);

bool execute_matrix(Warp *warp, const Op *op, uint32_t mask);

// Lets gathering paths go on if together they have all the lanes that they need.
bool exchange_gather(Warp *warp);
