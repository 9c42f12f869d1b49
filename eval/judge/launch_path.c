#include "eval/judge/launch_path.h"

LaunchSummary launch_summary_at(Arena *arena, const Program *program, const Workload *workload) {
  Scope scope;
  LaunchSummary summary;
  Error unused;
  bool ok = workload_scope(&scope, arena, program->kernel->problem, workload, 0, &unused) &&
            program_summarize_launches(&summary, arena, program, &scope, &unused);
  return ok ? summary : (LaunchSummary){0};
}

static bool has_path(const LaunchPaths *paths, LaunchPath path) {
  for (size_t i = 0; i < paths->count; i++)
    if (paths->items[i].variant == path.variant && paths->items[i].line == path.line) return true;
  return false;
}

bool launch_paths_add(LaunchPaths *paths, Arena *arena, const Program *program,
                      const Workload *workload) {
  SCOPED Arena scratch = {0};
  LaunchSummary summary = launch_summary_at(&scratch, program, workload);
  size_t before = paths->count;
  for (size_t i = 0; i <= summary.steps.count; i++) {
    // Line 0 stands for a run with no steps at all.
    LaunchPath path = {summary.variant, i < summary.steps.count ? summary.steps.items[i].line : 0};
    if ((path.line || !summary.steps.count) && !has_path(paths, path)) PUSH(arena, *paths, path);
  }
  return paths->count > before;
}

bool launch_paths_have_line(const LaunchPaths *paths, int line) {
  EACH (path, *paths)
    if (path->line == line) return true;
  return false;
}

Integers launch_paths_thresholds(Arena *arena, const Program *program) {
  const Kernel *kernel = program->kernel;
  Tuning defaults = kernel_defaults(kernel);
  Scope constants = kernel_constants(arena, kernel, &defaults, &program->device->info.chip);
  Integers found = {0}, thresholds = {0};
  EACH (directive, kernel->directives)
    if (directive->condition) expr_constants(&found, arena, directive->condition, &constants);
  EACH (override, kernel->overrides) expr_constants(&found, arena, override->condition, &constants);
  for (size_t i = 0; i < found.count; i++)
    for (int step = -1; step <= 1 && found.items[i] > 1 && found.items[i] < INT64_MAX; step++)
      PUSH(arena, thresholds, found.items[i] + step);
  return thresholds;
}
