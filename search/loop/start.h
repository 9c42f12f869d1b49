// start.h: opens a run's folder, and brings in the kernels that the search starts from.
#pragma once

#include "search/loop/context.h"

// Opens the history, and brings it up to date with the configuration.
bool start_run(Run *run, Error *err);

// Once the starters are judged, sends the next stale kernels back to the judge. After those, it
// adds the baseline if no kernel is as fast.
void start_advance(Run *run, Backlog backlog);
