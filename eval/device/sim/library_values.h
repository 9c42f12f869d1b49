// library_values.h: what a library step computes, worked out on the host by BLIS.
#pragma once

#include "eval/plan/library_step.h"

// `data` has each operand's first element. False if it gave up at `deadline`, which is by
// clock_now.
bool library_compute(const LibraryStep *step, uint8_t *const data[OPERAND_COUNT], int cores,
                     double deadline);
