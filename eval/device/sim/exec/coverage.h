// coverage.h: which elements of its inputs a run reads, and whether a launch stores to any
// element twice. Neither depends on the order of the blocks, or on the number of cores.
#pragma once

#include "eval/device/sim/exec/access.h"
#include "eval/device/sim_ops.h"

// Adds a request to its region's `covered`, which must not be NULL. Any core may call it.
void coverage_add(const Request *request);

// The sectors that have a covered element.
uint64_t coverage_sectors(const Region *region);

// Adds the first and the last of an input's unread elements, and a few dozen spread between them.
// Returns the bytes of them all.
uint64_t coverage_list_unread(SampledElements *out, Arena *arena, const Region *region,
                              size_t binding);
