// history.h: all that a run's journal says: a fold over its events.
//
// A live run keeps its own, which run_history lends. history_open reads a stored run, live or not.
#pragma once

#include "eval/problem/problem.h"
#include "search/journal/archive.h"
#include "search/journal/config.h"
#include "search/journal/guidance.h"
#include "search/journal/plans.h"

// The files that a run keeps current in its folder.
#define BEST_FILE "best.cu"
#define PROMPTS_FOLDER "prompts" // holds the best guidance, for --prompts

typedef enum {
  STOP_NONE,  // it is running, or was interrupted
  STOP_TUNED, // it has no model, and its seeds are tuned
  STOP_BUDGET,
  STOP_COST,
  STOP_TIME,
  STOP_SPEEDUP,
  STOP_SOL,
  STOP_COUNT
} StopReason;

// "unfinished", "tuned", "budget", "cost", "time", "speedup" or "sol".
const char *stop_name(StopReason reason);

// What the run was last started with.
typedef struct {
  Texts models;
  int budget, samples;
  bool off[MECHANISM_COUNT];
} RunSettings;

// For reading only.
typedef struct {
  const char *folder;
  const Problem *problem;
  DeviceInfo device;
  uint64_t seed;
  RunSettings settings;
  bool seeded; // it has had a head start: the problem's seeds, or kernels of --from
  StopReason stop;

  VEC(Candidate *) candidates; // candidate `id` is item id − 1; the latest may not be judged yet
  VEC(const Candidate *) judged;                   // in the order of their verdicts
  int64_t judged_replies, verdicts[VERDICT_COUNT]; // `candidates` and `verdicts` of `show`
  Spending spent;
  double reserved_dollars; // set aside for requests in flight; history_open counts them as spent
  bool dollars_unknown;    // some replies had no price, so `spent.dollars` is too low

  const Candidate *best;          // confirmed; NULL if there is none yet
  const Candidate *best_by_model; // the same, among those that a model wrote
  Archive archive;
  PlanTree plans;
  Guidebook guidebook;

  Store *store;
  struct Memory *memory; // what only the search needs
  Arena arena;
} History;

// A folder that holds no run is an input error.
History *history_open(const char *folder, Error *err);
void history_close(History *history);

// The same, but it is closed when the arena is freed.
const History *history_open_in(Arena *arena, const char *folder, Error *err);

// False if nothing has a time to measure a speedup against, as for PyTorch on the simulator.
bool history_has_baseline(const History *history);

// NULL if there is no such candidate.
const Candidate *history_find(const History *history, int64_t id);

// These read a judged candidate from the store. A text that it lacks is "".
bool history_evaluation(Evaluation *out, Arena *arena, const History *history,
                        const Candidate *candidate, Error *err);
const char *history_source(Arena *arena, const History *history, const Candidate *candidate,
                           Error *err);

typedef struct {
  const char *system, *prompt, *reply;
} Exchange;

bool history_exchange(Exchange *out, Arena *arena, const History *history,
                      const Candidate *candidate, Error *err);

// An evaluation that the journal names by its key.
bool history_read_evaluation(Evaluation *out, Arena *arena, const History *history, StoreKey key,
                             Error *err);

const char *history_guidance(Arena *arena, const History *history, const Guidance *version,
                             Error *err);
