// estimate.h: a few blocks of each launch stand for all.
#pragma once

#include "eval/device/sim/model/chips.h"
#include "eval/device/sim_ops.h"

// As SimOps says of `estimate`.
void run_estimate(SimResult *out, Arena *arena, const ChipModel *model, const RunRequest *request,
                  SampledRun options);
