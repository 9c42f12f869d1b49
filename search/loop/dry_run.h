// dry_run.h: what a run would send first and what it would cost, without asking any model.
#pragma once

#include "search/loop/run.h"

typedef struct {
  const char *system, *prompt;
  int64_t prompt_tokens, reply_tokens; // guesses, for one request
  int replies;
  bool priced; // every model's price is known; if not, the dollars are 0
  // For the whole run: what is likely, and if every reply is as long as allowed.
  double dollars, most_dollars;
} DryRun;

// Judges the seeds, since the prompt tells how they did, but leaves the configuration's folder
// alone. It needs no model.
bool dry_run(DryRun *out, Arena *arena, const SearchConfig *config, const Problem *problem,
             Services *services, Error *err);
