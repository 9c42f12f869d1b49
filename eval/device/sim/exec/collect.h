// collect.h: turns a launch's counts into a usage for the time model.
#pragma once

#include "eval/device/sim/exec/session.h"

// Adds what has happened since the last call, `weight` times, to a usage that starts zeroed.
void launch_collect(LaunchUsage *usage, Arena *arena, Launch *launch, double weight);

// The usage of the `@zero` at `line`.
LaunchUsage usage_of_clearing(Arena *arena, const AddressSpace *space, const Region *region,
                              int line);
