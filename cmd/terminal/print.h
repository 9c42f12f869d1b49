// print.h: results as a terminal shows them.
#pragma once

#include "cmd/report/table.h"
#include "cmd/terminal/console.h"

// In columns. On a terminal, a last column of text is cut to the window, and the later columns of
// a wide table are left out if they do not fit.
void print_table(Console *console, const Table *table, int indent);

// As much of `text` as fits the window after `used` columns; all of it if there is hardly any room.
const char *print_cut(Console *console, const char *text, size_t used);

// Each line of `text`, indented.
void print_indented(Console *console, Style style, const char *text, int indent);

// A path as a shell needs it.
const char *print_quoted(Arena *arena, const char *path);

Style print_verdict_style(Verdict verdict);

// "31.8× the baseline: 12.9 µs modelled on sim:h100, 87% of the speed of light"
void print_figures(Console *console, const Evaluation *evaluation);

void print_warnings(Console *console, const Evaluation *evaluation);

// The verdict and its reason, or the figures of each workload, under the name `title`.
void print_evaluation(Console *console, const char *title, const Evaluation *evaluation);

// Redraws the line that says which kernel is being judged. `step` may be NULL; `done` is 0 to 1.
void print_judging(Console *log, const char *title, const char *step, double done);
