// space.h: the combinations of a kernel's tunables that its @require lines allow on one chip.
#pragma once

#include "base/rng.h"
#include "eval/plan/kernel.h"

typedef VEC(Tuning) Tunings;

// How many the lists make, before @require.
double space_size(const Kernel *kernel);

// Lists them all. False if there are more than `limit`, or too many to sift.
bool space_list(Tunings *out, Arena *arena, const Kernel *kernel, const Chip *chip, size_t limit);

// `from`, with up to `changes` tunables moved, mostly to the next value up or down. It may break a
// @require.
Tuning space_step(const Kernel *kernel, const Tuning *from, size_t changes, Rng *rng);

// Any combination. It too may break a @require.
Tuning space_draw(const Kernel *kernel, Rng *rng);

// "BLOCK=256 ITEMS=4"
const char *space_format(Arena *arena, const Kernel *kernel, const Tuning *tuning);
