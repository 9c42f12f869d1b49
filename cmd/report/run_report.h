// run_report.h: the story of one run, finished or not.
#pragma once

#include "cmd/report/document.h"
#include "search/journal/history.h"

#define REPORT_FILE "report.html"

// The document borrows from the history.
bool run_report(Document *out, Arena *arena, const History *history, Error *err);

// Writes REPORT_FILE in the run's folder. `*notice` is NULL, or a line for the user that lives in
// `arena`.
bool run_report_save(const char **notice, Arena *arena, const History *history, Error *err);
