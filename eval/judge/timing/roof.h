// roof.h: a workload's speed of light, in view of what a right kernel has shown.
#pragma once

#include "eval/problem/problem.h"

// Sets the result's `bytes` and `sol_us` from its times, its counters and the bytes of its inputs
// that it never reads. True if the kernel or the baseline beats the limit that those bytes and the
// problem's FLOPs give, which is then lowered to the next.
bool roof_place(WorkloadResult *result, const Problem *problem, const Workload *workload,
                const Chip *chip, double unread_bytes);
