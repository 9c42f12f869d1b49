// progress.h: what the user sees while a run goes on.
#pragma once

#include "cmd/terminal/console.h"
#include "search/loop/run.h"

// Prints a line for each verdict and notice, and on a terminal keeps a live display under them.
Observer progress_observer(Console *log);

// `done` of `total`, in `width` columns.
void progress_bar(Console *console, double done, double total, int width);

// "31.8×, 12.9 µs modelled"
void progress_time(Console *log, const History *history, Outcome outcome);
