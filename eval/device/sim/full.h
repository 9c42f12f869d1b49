// full.h: runs of every block.
#pragma once

#include "eval/device/sim/model/chips.h"
#include "eval/device/sim_ops.h"

// As SimOps says of `check` and `run_full`.
void run_checked(SimResult *out, const ChipModel *model, const RunRequest *request,
                 CheckedRun options);
void run_full(SimResult *out, Arena *arena, const ChipModel *model, const RunRequest *request,
              FullRun options);
