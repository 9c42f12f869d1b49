// variables.h: the __device__ and __constant__ variables that a launch may change.
#pragma once

#include "base/error.h"
#include "eval/plan/binary.h"

// Their symbols, found in the PTX, so that it does not matter how the source declares them. A
// variable that is only ever loaded from is left out. It fails if the driver could not reach one.
bool variables_written(Texts *out, Arena *arena, const Binary *module, Error *err);
