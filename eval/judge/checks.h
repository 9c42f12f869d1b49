// checks.h: which test cases a kernel is checked on, apart from those that are timed.
//
// As in kernel_run.h, a rejection goes to the run's finding.
#pragma once

#include "eval/judge/kernel_run.h"

// The suite's standard test cases.
bool check_standard_shapes(KernelRun *run, Error *err);

// Shapes drawn for this kernel alone, among them one for each launch that is not yet tried, and
// some on each side of the `thresholds` that its code compares its parameters with.
bool check_drawn_shapes(KernelRun *run, Integers thresholds, Error *err);

// On the simulator: small shapes on a chip of 2 or 3 SMs, if the kernel's launches depend on their
// number. The loop of a persistent kernel then goes round under the checks for races.
bool check_with_few_sms(KernelRun *run, Error *err);

// The problem's `checks`.
bool check_listed_shapes(KernelRun *run, Error *err);

// The workloads' shapes on other inputs than the timed ones, so that no kernel can lean on those.
// The simulator takes as many as are cheap, by what `timed` says of each workload's run. It also
// looks for races there, if the blocks of a launch may depend on one another.
bool check_other_inputs(KernelRun *run, const SimResult *timed, Error *err);
