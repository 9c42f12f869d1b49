// progress.h: what the user sees while a run or a batch goes on.
#pragma once

#include "cmd/terminal/console.h"
#include "search/batch/batch.h"
#include "search/loop/run.h"

// Prints a line for each verdict and notice, and on a terminal keeps a live display under them.
Observer progress_observer(Console *log);

// `done` of `total`, in `width` columns.
void progress_bar(Console *console, double done, double total, int width);

// Prints a line as each problem ends, and saves its report. On a terminal it keeps a live display
// of the problems that are running.
BatchObserver batch_progress_observer(Console *log);
