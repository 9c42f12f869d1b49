// run_pictures.h: a run's charts, as HTML.
#pragma once

#include "search/journal/history.h"

// The best speedup so far, against candidates and, where they are known, dollars; the family tree;
// and where the best kernel, which may be NULL, stands under the chip's roofline.
const char *picture_of_search(Arena *arena, const History *history, const Evaluation *best);

// The elites' speedups, as a heat map of the cells.
const char *picture_of_archive(Arena *arena, const History *history);
