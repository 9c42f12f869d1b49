// peers.h: checks that a block is sure to be there when another uses its shared memory.
#pragma once

#include "eval/device/sim/exec/access.h"

// Call when lanes of the block have exited. After the last, every peer's access must have ended.
void peers_check_exit(const Block *host);

// Checks that another block, whose shared memory the request is for, is sure to be
// there.
void peers_check_access(const Request *request);
