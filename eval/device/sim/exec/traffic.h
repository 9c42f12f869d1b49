// traffic.h: counts sectors and bank conflicts, and decides which sectors the caches would have.
#pragma once

#include "eval/device/sim/exec/access.h"

// For a launch that is timed.
void traffic_prepare(Launch *launch);

// Counts the request, and passes it through the caches.
void traffic_count(const Request *request);

// For requests that threaded code repeats: what depends on their place in global memory is counted
// for each, and the rest for many at once.
void traffic_walk(const Request *request);
void traffic_count_repeats(const Request *request, uint64_t times);
