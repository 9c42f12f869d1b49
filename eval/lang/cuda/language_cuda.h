// language_cuda.h: a CUDA kernel file, as a request to the compiler.
#pragma once

#include "eval/lang/cuda/compiler.h"
#include "eval/plan/kernel.h"

// Names each function that a @launch runs, with the values of its template arguments. `entry_of`
// gets an index for each directive that is a @launch.
CompileRequest cuda_request(size_t *entry_of, Arena *arena, const Kernel *kernel,
                            const Tuning *tuning, const Chip *chip);

// See Language.compile.
bool cuda_compile(Binary *out, size_t *entry_of, Finding *finding, Arena *arena,
                  const Kernel *kernel, const Tuning *tuning, const Chip *chip, int compiler,
                  Error *err);
