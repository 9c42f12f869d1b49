// show.h: what `show` shares with the server for agents.
#pragma once

#include "cmd/report/table.h"
#include "search/journal/history.h"

// The run is closed with the arena. A batch is an input error that says so.
const History *show_open_run(Arena *arena, const char *folder, Error *err);

// A judged candidate, by its number or as `best`.
const Candidate *show_find_candidate(const History *history, const char *id, Error *err);

// The best kernel of each cell, the fastest first; and the last few that were judged.
Table show_elites(Arena *arena, const History *history);
Table show_latest(Arena *arena, const History *history);
