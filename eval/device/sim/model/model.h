// model.h: from what launches did to how long a GPU would take.
#pragma once

#include "eval/device/sim/model/usage.h"
#include "eval/device/sim_ops.h"

// Fills in the time, the counters, the bottleneck, the occupancy and the hot lines.
void model_run(SimResult *out, Arena *arena, const ChipModel *chip, const LaunchUsage *usages,
               size_t count);
