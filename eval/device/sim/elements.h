// elements.h: gives chosen elements of the outputs their true values, by running only the blocks
// that they need.
#pragma once

#include "eval/device/sim/model/chips.h"
#include "eval/device/sim_ops.h"

// As SimOps says of `compute_elements`.
void run_elements(SimResult *out, SampledElements elements, const ChipModel *model,
                  const RunRequest *request, uint64_t budget);
