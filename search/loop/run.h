// run.h: the search on one problem, as a state machine. run_to_end drives one; to drive many:
//
//   loop: run_advance each run, and close those that are finished or have failed;
//         services->ops->wait(services, the earliest run_deadline, err);
//
// Whatever ends a run, opening the same folder again goes on from there.
#pragma once

#include "search/journal/history.h"
#include "search/services.h"

typedef struct Run Run;

typedef enum {
  PROGRESS_NOTICE,  // `text` is a line for the user, such as why a seed failed
  PROGRESS_VERDICT, // `candidate` is judged; if it is a champion, best.cu is already written
  PROGRESS_TICK     // from run_to_end, several times a second
} ProgressKind;

typedef struct {
  ProgressKind kind;
  const Candidate *candidate;
  const char *text; // may quote a kernel or a model
} Progress;

typedef struct {
  void (*notify)(void *context, const Run *run, const Progress *progress); // may be NULL
  void *context;
} Observer;

// Starts a run in the configuration's folder, or resumes the one there. A run of another problem
// or device is an input error. Copies the configuration, and borrows the rest.
Run *run_open(const SearchConfig *config, const Problem *problem, Services *services,
              Observer observer, Error *err);

// Cancels what is in flight. NULL is fine.
void run_close(Run *run);

// Saves what has arrived and starts all that can start, without waiting. After a failure the run
// can only be read and closed.
bool run_advance(Run *run, Error *err);

// Once it is, its history says why it stopped.
bool run_finished(const Run *run);

// When (of clock_now) run_advance must be called even if nothing has arrived.
double run_deadline(const Run *run);

// The whole loop, for a run that has its services to itself. Finding no kernel is no failure.
bool run_to_end(Run *run, Error *err);

// It lives until run_close.
const History *run_history(const Run *run);

// What is going on at the moment.
typedef struct {
  int budget;
  int asking;              // requests in flight
  int judging;             // candidates that wait for their verdict
  const Candidate *tuning; // or NULL
  int trials_done, trials; // of that tuning; `trials` is an upper bound
  double seconds;          // since run_open
} RunStatus;

RunStatus run_status(const Run *run);
