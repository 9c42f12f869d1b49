// memory.h: the part of a History that only the search reads: what it has learnt, and its queues.
//
// Like the rest it follows from the journal alone, whichever mechanisms are switched off.
#pragma once

#include "search/journal/bandit.h"
#include "search/journal/history.h"
#include "search/journal/moves.h"
#include "search/journal/seen.h"

enum { ISLAND_COUNT = 2, MIGRATION_PERIOD = 8, MAX_REPAIRS = 2, MAX_REPAIRABLE = 4 };

typedef VEC(const Candidate *) Candidates;

// What the run knows of one model, whether or not it is still in use.
typedef struct {
  const char *name;
  double dearest; // dollars of its costliest reply
  int trim;       // how much its last prompt had to be shortened
} ModelRecord;

// A job of the tuning that is under way.
typedef struct {
  uint64_t job; // a hash of its kind and source
  StoreKey evaluation;
} TrialRecord;

typedef struct Memory {
  size_t events;
  Candidates unjudged;   // in order of arrival
  Candidates untuned;    // working kernels with tunables
  Candidates repairable; // the latest failures that no reply has tried to repair
  Candidates starters;   // seeds, the baseline and imports
  const Candidate *tuning;
  VEC(TrialRecord) trials;
  Seen seen;

  Archive islands[ISLAND_COUNT];
  Moves moves;
  Arm operators[OPERATOR_COUNT];
  VEC(ModelRecord) models;
  VEC(Arm) model_arms; // parallel to `models`
  double recent_reward;
  const Candidate *milestone;    // the last champion that was a real step forward
  const Guidance *base_guidance; // that of the templates
} Memory;

// The index of the model's record, or `models.count` if it has none.
size_t memory_find_model(const Memory *memory, const char *name);

// Its record, or a blank one.
ModelRecord memory_model(const Memory *memory, const char *name);

// The best kernel that `candidate` has to beat to count for something: the run's, or failing that
// the best that a model wrote. False if it beats neither. `*rival` is NULL if there is none yet.
bool memory_contends(const Candidate **rival, const History *history, const Candidate *candidate,
                     const Outcome *outcome);

// Takes in a candidate whose verdict has just been filled in.
void memory_learn(History *history, Candidate *candidate);

// Takes in a new outcome of a candidate that was judged before.
void memory_revise(History *history, Candidate *candidate, Outcome outcome);

void candidates_remove(Candidates *list, const Candidate *candidate);
bool candidates_contain(const Candidates *list, const Candidate *candidate);
