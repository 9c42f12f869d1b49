// entry.h: what a compile tells of a __global__ function.
#pragma once

#include "eval/lang/cuda/server/nvrtc.h"
#include "eval/plan/binary.h"

// Entry `index` of a unit that compiled. False if it is no __global__ function with a body.
bool entry_read(Entry *out, Arena *arena, const NvrtcOutput *output, size_t index);

// The name as C++ writes it. A symbol that is not mangled stays as it is.
const char *entry_demangle(Arena *arena, const char *symbol);
