// footprint.h: the bytes of global memory that one core's blocks have read and written.
//
// Blocks on different cores give what they would give in order, if none writes what another uses.
#pragma once

#include "eval/device/sim/exec/access.h"

// Adds a request of a launch that shares its grid with others.
void footprint_add(const Request *request);

// Whether the order of these launches' accesses could have changed what they did.
bool footprints_overlap(Launch *const *launches, size_t count);
