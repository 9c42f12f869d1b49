// fixture.h: a judge on the simulator, in the test's own process, and problems to put before it.
#pragma once

#include "eval/judge/judge.h"
#include "tests/support/test.h"

// A new problem folder. In `json`, ' stands for ".
const char *problem_folder(const char *json, const char *reference);

// One axis `n` up to `largest`, timed at `timed`; the input `x` and the output `y` of `dtype`. The
// reference sets y[i] to `formula`. `fields` is more JSON, with a comma after it.
const char *vector_problem(const char *dtype, long largest, long timed, const char *formula,
                           const char *fields);

// A kernel for such a problem that runs `statement` for each `i` below `n`.
const char *vector_kernel(const char *dtype, const char *statement);

// Each job takes its cores and its limits from this one, which is zeroed unless a test sets it.
extern Job fixture_job;

// False if the problem is refused. `dump` may be NULL.
bool judge_in(Evaluation *out, Attachments *dump, const char *folder, JobKind kind,
              const char *kernel);

// Judges the kernel, and fails the test unless it gets the verdict.
Evaluation expect_verdict(const char *folder, const char *kernel, Verdict verdict);
