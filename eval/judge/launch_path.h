// launch_path.h: which of a kernel's launches a shape takes.
#pragma once

#include "eval/judge/program.h"
#include "eval/problem/shape.h"

// A shape whose plan fails has no steps in its summary; running it gives the verdict.
LaunchSummary launch_summary_at(Arena *arena, const Program *program, const Workload *workload);

// One launch of one variant.
typedef struct {
  size_t variant;
  int line;
} LaunchPath;

typedef VEC(LaunchPath) LaunchPaths;

// Adds the launch paths that a shape takes, and tells whether one was new. Having no plan is a path
// too.
bool launch_paths_add(LaunchPaths *paths, Arena *arena, const Program *program,
                      const Workload *workload);

// Whether any variant takes the launch on this line.
bool launch_paths_have_line(const LaunchPaths *paths, int line);

// The numbers that the kernel's conditions compare with, and their neighbours.
Integers launch_paths_thresholds(Arena *arena, const Program *program);
