// library.h: a library step within a simulated run: its checks, its values and its time.
#pragma once

#include "eval/device/sim/exec/session.h"
#include "eval/plan/step.h"

// `regions` are the bindings'. With LAUNCH_SAMPLE it computes nothing. False if it set the
// session's finding, or was cut short.
bool library_run(LaunchUsage *usage, Arena *arena, Session *session, Region *const *regions,
                 const Step *step, LaunchMode mode, int cores);
