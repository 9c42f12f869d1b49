// tuning.h: tunes a run's accepted kernels, one at a time.
//
// Every result goes into the journal, and a tuner that starts again after a stop is fed from there
// until it has caught up.
#pragma once

#include "search/loop/context.h"

void tuning_advance(Run *run);
void tuning_cancel(Run *run);

// Fills in the members that are about tuning.
void tuning_status(RunStatus *status, const Run *run);
