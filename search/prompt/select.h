// select.h: decides what to ask for next.
#pragma once

#include "search/journal/journal.h"

// Every so many requests, one also asks for the guidance to be revised.
enum { REVISION_PERIOD = 12 };

typedef struct {
  Lineage lineage;
  const Model *model;
  Hints hints;
  int in_flight; // requests before it that have no reply yet
  bool revise_guidance;
} Brief;

// The brief of request `number`, counted from 0. It follows from its arguments alone. `repairing`
// lists the candidates whose repair is being written.
Brief select_brief(const History *history, const SearchConfig *config, int64_t number,
                   const Candidates *repairing);
