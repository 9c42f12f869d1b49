// tuner.h: searches one kernel's tunables, as a state machine that hands out jobs.
//
// Every combination gets a quick estimate: all of them if they are few, and otherwise rounds that
// climb from the leaders. Only the winner is judged in full, and if it fails, the next. Which jobs
// there are follows from the seed and the results, in whatever order those arrive.
#pragma once

#include "eval/judge/job.h"
#include "eval/plan/kernel.h"

// One combination of values that was tried.
typedef struct {
  const char *values; // "BLOCK=256 ITEMS=4"
  Verdict verdict;    // VERDICT_OK if nothing was found wrong; only `checked` ones are known right
  const char *message;
  bool checked;   // it was judged in full; otherwise `time_us` is an estimate
  double time_us; // NaN if it was rejected
} TuneTrial;

typedef struct {
  Evaluation original; // at the defaults
  const char *source;  // with the best values as its defaults; the original, if nothing beats it
  Evaluation best;     // of `source`, judged in full; not `ok` if no combination is
  bool improved;
  double gain;  // if so, and the original was accepted: how many times as fast the best is
  Texts chosen; // the values of `source` for each workload; empty if the kernel has no tunables
  double combinations; // that the lists make, before @require
  bool exhaustive;     // all that @require allows were tried
  VEC(TuneTrial) trials;
} TuneResult;

// How many combinations the lists of values make, before @require.
double space_size(const Kernel *kernel);

typedef struct Tuner Tuner;

typedef struct {
  JobKind kind;
  const char *source;
  struct Variant *variant; // NULL if the source dispatches on the shape
} TuneJob;

// The tuner lives in the arena, and borrows the kernel, which must have tunables, and `original`,
// its evaluation as it stands.
Tuner *tuner_open(Arena *arena, const Kernel *kernel, const Evaluation *original, const Chip *chip,
                  int trials, uint64_t seed);

// NULL if there is no job until more results are in, or none at all.
const TuneJob *tuner_next(Tuner *tuner);

void tuner_record(Tuner *tuner, const TuneJob *trial, const Evaluation *evaluation);

// It finds that out in tuner_next.
bool tuner_finished(const Tuner *tuner);

// Combinations estimated so far, and the most that there will be.
int tuner_done(const Tuner *tuner);
int tuner_total(const Tuner *tuner);

TuneResult tuner_result(const Tuner *tuner);
