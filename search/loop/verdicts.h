// verdicts.h: takes each candidate to its verdict and its commit.
#pragma once

#include "search/loop/context.h"

// Moves every unjudged candidate of the history on, as far as it can go without waiting.
void verdicts_advance(Run *run);

// For a candidate that the tuner has judged in full.
void verdicts_accept_evaluation(Run *run, const Candidate *candidate, const Evaluation *evaluation);

Backlog verdicts_backlog(const Run *run);
