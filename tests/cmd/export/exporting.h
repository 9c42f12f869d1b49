// exporting.h: runs to export, and a shell in which `on_gpu` runs a program on the stand-in driver.
#pragma once

#include "tests/cmd/program.h"

#define HERE "tests/cmd/export"
#define SCALE (HERE "/problems/scale")
#define IN_SCALE(name) (HERE "/problems/scale/" name)

// A new run on `sim`, whose candidate 1 is that kernel.
const char *run_with_kernel(const char *problem, const char *kernel);

// Exports candidate `id` to a new folder, which it returns.
const char *exported(const char *run, const char *id, const char *target);

// The toolkit that has nvcc, or "". Only a slow test may `install` one.
const char *find_nvcc(bool install);

// Runs `command` in `folder`, with $HERE set to this folder's absolute path.
Ending shell(const char *toolkit, const char *folder, const char *command);
