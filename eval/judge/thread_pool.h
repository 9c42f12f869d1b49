// thread_pool.h: work on several rounds at once, on the cores that a job has.
//
// The outcome is that of doing the errands in order, however many cores there are.
#pragma once

#include "eval/judge/oracle.h"

// It may use its own round, and the stage of the exam that it is given. False ends the work.
typedef bool Errand(Oracle *oracle, size_t index, void *context, Error *err);

// Whether errands can run side by side. A GPU and Python each do one thing at a time.
bool crew_can_serve(const Oracle *oracle);

// An errand for each round. Returns the index of the first that ended the work, with its error in
// `err`, or else their number. Later ones may have run too.
size_t thread_pool_run(Oracle *oracle, TestCases test_cases, Errand *errand, void *context,
                       Error *err);

// Whether an earlier errand has ended the work, so that this one's result will go unused.
bool crew_has_left(const Oracle *oracle);
