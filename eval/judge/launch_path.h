// launch_path.h: which of a kernel's launches a shape takes.
#pragma once

#include "eval/judge/device_tensors.h"

// A shape whose plan fails has no variant in its route; running it gives the verdict.
Route route_at(Arena *arena, const Program *program, const Workload *workload);

// One launch of one variant.
typedef struct {
  size_t variant;
  int line;
} LaunchPath;

typedef VEC(LaunchPath) LaunchPaths;

// Adds the ways that a shape takes, and tells whether one was new. Having no plan is a way too.
bool launch_paths_add(LaunchPaths *ways, Arena *arena, const Program *program,
                      const Workload *workload);

// Whether any variant takes the launch on this line.
bool launch_paths_have_line(const LaunchPaths *ways, int line);

// The numbers that the kernel's conditions compare with, and their neighbours.
Integers launch_paths_thresholds(Arena *arena, const Program *program);

bool launch_paths_equal(const LaunchPaths *a, const LaunchPaths *b);
