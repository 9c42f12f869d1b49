// copy.h: asynchronous copies, and the waits for them and for `wgmma`.
#pragma once

#include "eval/device/sim/exec/access.h"

bool execute_copy(Warp *warp, const Op *op, uint32_t mask);
bool execute_commit(Warp *warp, const Op *op, uint32_t mask);
bool execute_wait(Warp *warp, const Op *op, uint32_t mask);

bool execute_wgmma_group(Warp *warp, const Op *op, uint32_t mask);

// Completes the copies of these lanes but for their last `pending` groups; -1 for all.
void copies_complete(Warp *warp, uint32_t mask, int pending);

// Completes the bulk copies of an mbarrier's earlier phase; with none, every copy.
void copies_arrive(Block *block, uint32_t mbarrier, uint32_t phase);

// The write of a copy, which stays pending; until that phase of an mbarrier ends, if one is
// named.
void copy_write(const Request *request, const LanePayload *payload, uint32_t mbarrier,
                uint32_t phase);
