// tuner.h: searches one kernel's tunables, as a state machine that hands out jobs.
//
// Every combination gets a quick estimate: all of them if they are few, and otherwise rounds that
// climb from the leaders. Only the winner is judged in full, and if it fails, the next. Which jobs
// there are follows from the seed and the results, in whatever order those arrive.
#pragma once

#include "eval/plan/kernel.h"
#include "search/tune.h"

typedef struct Tuner Tuner;

typedef struct {
  JobKind kind;
  const char *source;
  struct Variant *variant; // NULL if the source dispatches on the shape
} Trial;

// The tuner lives in the arena, and borrows the kernel, which must have tunables, and `original`,
// its evaluation as it stands.
Tuner *tuner_open(Arena *arena, const Kernel *kernel, const Evaluation *original, const Chip *chip,
                  int trials, uint64_t seed);

// NULL if there is no job until more results are in, or none at all.
const Trial *tuner_next(Tuner *tuner);

void tuner_record(Tuner *tuner, const Trial *trial, const Evaluation *evaluation);

// It finds that out in tuner_next.
bool tuner_finished(const Tuner *tuner);

// Combinations estimated so far, and the most that there will be.
int tuner_done(const Tuner *tuner);
int tuner_total(const Tuner *tuner);

TuneResult tuner_result(const Tuner *tuner);
