// corners.h: checks a kernel at the largest shapes that the problem's axes allow, since an export
// serves those too. They are far too large to run in full.
#pragma once

#include "eval/judge/kernel_run.h"

// On either device: the directives must give a launch that the chip can make at every corner.
bool corners_check_plans(KernelRun *run, Error *err);

// On the simulator: sampled blocks, the last among them, must stay in bounds at the largest corner.
// Where an offset could wrap round 2³² and stay in bounds, the last elements must be right too.
bool corners_check_sampled(KernelRun *run, Error *err);

// On a GPU: the whole kernel must stay in bounds at the largest corner, if the GPU has the memory
// and `time_us`, the kernel's time at the first workload, says that the run will be short.
bool corners_check_on_gpu(KernelRun *run, double time_us, Error *err);
