// run.h: the search on one problem, as a state machine. run_to_end drives one; to drive many:
//
//   loop: run_advance each run, and close those that are finished or have failed;
//         services->ops->wait(services, the earliest run_deadline, err);
//
// Whatever ends a run, opening the same folder again goes on from there.
#pragma once

#include "search/journal/history.h"
#include "search/loop/progress.h"
#include "search/services.h"

// Starts a run in the configuration's folder, or resumes the one there. A run of another problem
// or device is an input error; under other conditions, its elites are judged again. Copies the
// configuration, and borrows the rest.
Run *run_open(const SearchConfig *config, const Problem *problem, Services *services,
              Observer observer, Error *err);

// Cancels what is in flight. NULL is fine.
void run_close(Run *run);

// Saves what has arrived and starts all that can start, without waiting. After a failure the run
// can only be read and closed.
bool run_advance(Run *run, Error *err);

// Once the run is finished, its history says why it stopped.
bool run_finished(const Run *run);

// When (of clock_now) run_advance must be called even if nothing has arrived.
double run_deadline(const Run *run);

// The whole loop, for a run that has its services to itself. Finding no kernel is no failure.
bool run_to_end(Run *run, Error *err);

// The history lives until run_close.
const History *run_history(const Run *run);

RunStatus run_status(const Run *run);
