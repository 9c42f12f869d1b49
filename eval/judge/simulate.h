// simulate.h: runs of every block on the simulator, within the job's limits.
#pragma once

#include "eval/device/sim_ops.h"
#include "eval/judge/limits.h"

// A run with the checks for races, unless their records would not fit in the job's memory.
bool simulate_with_checks(SimResult *out, Device *device, const RunRequest *request,
                          CheckedRun options, const JobLimits *limits, const char *what,
                          Error *err);

// Runs on the job's cores, and reports its progress. It fails, as past a limit, before it takes
// more than the job's memory, or once it is clear that it takes more than the job's time. `what`
// names the run then. Only `options.budget` leaves it cut short.
bool simulate_in_full(SimResult *out, Arena *arena, Device *device, RunRequest request,
                      FullRun options, const JobLimits *limits, const char *what, Error *err);
