// progress.h: what a run tells whoever watches it.
#pragma once

#include "search/candidate.h"

typedef struct Run Run;

typedef enum {
  PROGRESS_NOTICE,  // `text` is a line for the user, such as why a seed failed
  PROGRESS_VERDICT, // `candidate` is judged; if it is the new best, best.cu is already written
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

// What is going on at the moment.
typedef struct {
  int budget;
  int asking;              // requests in flight
  int judging;             // candidates that wait for their verdict
  const Candidate *tuning; // or NULL
  int trials_done, trials; // of that tuning; `trials` is an upper bound
  double seconds;          // since run_open
} RunStatus;
