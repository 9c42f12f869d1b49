// special_inputs.h: checks a kernel on values that real models produce: masks, rows of zeros, a
// large mean, ties and ignored labels. Each is used only where the reference stays finite.
#pragma once

#include "eval/judge/kernel_run.h"

// At an odd shape, and at smaller shapes that take the workloads' launches.
bool check_special_inputs(KernelRun *run, Error *err);

// Checks a workload again, after check_special_inputs and the `timed` run of `plain`: with extreme
// values in elements that the timed run left unread, and, if one more run is `affordable`, with
// the special values in bands of rows.
bool check_special_inputs_at_workload(KernelRun *run, TestCase *plain, const SimResult *timed,
                                      bool affordable, Error *err);
