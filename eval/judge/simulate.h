// simulate.h: a full run on the simulator, within the job's limits.
#pragma once

#include "eval/device/sim_ops.h"
#include "eval/judge/limits.h"

// Runs on the job's cores, and reports its progress. It fails, as past a limit, before it takes
// more than the job's memory, or once it is clear that it takes more than the job's time. `what`
// names the run then. Only `options.budget` leaves it cut short.
bool simulate_in_full(SimResult *out, Arena *arena, Device *device, RunRequest request,
                      FullRun options, const JobLimits *limits, const char *what, Error *err);
