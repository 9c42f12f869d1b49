// latency.h: the stalls of one warp.
#pragma once

#include "eval/device/sim/model/usage.h"

// Adds to `clocks[op]` how long warps wait there, if each had an SM to itself. `far_latency` is
// that of a load that the L1 and the block's own history cannot serve.
void model_latency(double *clocks, const LaunchUsage *usage, const Design *design,
                   double far_latency);
