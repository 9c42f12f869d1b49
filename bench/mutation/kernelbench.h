// kernelbench.h: KernelBench's rule: on five uniform inputs of one shape, the kernel must not crash
// and its outputs must be `allclose` to the reference's. docs/judge-evidence.md gives the source.
#pragma once

#include "eval/device/device.h"
#include "eval/problem/problem.h"

typedef struct KernelBench KernelBench;

// Works out the reference's answers. It lives in the arena, and borrows the rest.
KernelBench *kernelbench_open(Arena *arena, const Problem *problem, Device *device, int compiler,
                              Error *err);

// "rows = 2048, cols = 512"
const char *kernelbench_shape(const KernelBench *bench);

bool kernelbench_accepts(bool *out, KernelBench *bench, Source kernel, Error *err);
