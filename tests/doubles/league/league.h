// league.h: a real batch of made-up results, from an instant model and judge. For reports to read.
#pragma once

#include "search/batch/batch.h"

typedef struct {
  const char *folder;
  const char *model;      // its name, which also turns up in its kernels, plans and messages
  int problems;           // named p0, p1 and so on
  int replies;            // for each problem
  double skill;           // about the speedup that it reaches
  int parallel;           // as in BatchConfig
  int failing_from;       // if not 0, the model's server fails from this reply on
  long interrupt_at;      // if not 0, Ctrl-C comes after so many answers
  int64_t total_budget;   // 0 for no limit
  bool no_time, no_money; // --total-time or --total-cost is 0

  int asked, most_running; // counted while it plays
} League;

bool league_play(League *league, Error *err);
