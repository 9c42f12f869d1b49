// fill.h: random tensors, made on the host.
#pragma once

#include "eval/dtype.h"
#include "eval/numerics/fill_element.h"

// Writes elements `first` to `first + count - 1`.
void fill_generate(void *out, const Fill *fill, uint64_t first, size_t count);

// Nudges elements that came from a file or a generator, as a Fill's `nudge_seed` does.
void fill_nudge(void *elements, Dtype dtype, uint64_t seed, uint64_t first, size_t count);
