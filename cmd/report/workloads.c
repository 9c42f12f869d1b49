// A kernel's times as a Table.
#include <math.h>

#include "cmd/report/table.h"

static const char *workload_note(Arena *arena, const WorkloadResult *workload) {
  Texts notes = {0};
  if (workload->profile.measured)
    PUSH(arena, notes, text_format(arena, "%s-bound", metrics_bottleneck(&workload->profile)));
  else if (workload->simulated && *workload->bottleneck)
    PUSH(arena, notes,
         text_format(arena, "%s-bound%s", workload->bottleneck,
                     workload->sampling.samples ? " when simulated" : ""));
  if (workload->lowered) PUSH(arena, notes, "SOL lowered");
  if (workload->reduced) PUSH(arena, notes, "outputs sampled");
  if (workload->baseline_estimated) PUSH(arena, notes, "baseline estimated");
  return texts_join(arena, notes, ", ");
}

// A time that was not taken is 0.
static double if_taken(double time_us) {
  return time_us > 0 ? time_us : NAN;
}

// A CSV's columns keep their places from release to release, while people read the note last.
Table table_of_workloads(Arena *arena, const Evaluation *evaluation) {
  bool has_cublas = evaluation->workloads.count && evaluation->workloads.items[0].cublas_us > 0;
  bool has_baseline = evaluation->baseline != BASELINE_NONE;
  Table table = {.arena = arena};
  EACH (workload, evaluation->workloads) {
    table_text(&table, "shape", "workload", unit_shape(arena, workload->axes));
    table_number(&table, "time_us", evaluation_timing(evaluation), UNIT_MICROSECONDS,
                 workload->time_us);
    table_number(&table, "baseline_us",
                 baseline_is_kernel_file(evaluation->baseline) ? "baseline" : NULL,
                 UNIT_MICROSECONDS, workload->baseline_us);
    table_number(&table, "speedup", has_baseline ? "speedup" : NULL, UNIT_SPEEDUP,
                 workload->baseline_us / workload->time_us);
    table_number(&table, "sol_us", "SOL", UNIT_MICROSECONDS, workload->sol_us);
    table_number(&table, "cublas_us", has_cublas ? "cuBLAS" : NULL, UNIT_MICROSECONDS,
                 if_taken(workload->cublas_us));
    table_text(&table, "note", NULL, workload_note(arena, workload));
    table_number(&table, "eager_us", evaluation->eager_us > 0 ? "eager" : NULL, UNIT_MICROSECONDS,
                 if_taken(workload->eager_us));
    table_number(&table, "compiled_us", evaluation->compiled_us > 0 ? "torch.compile" : NULL,
                 UNIT_MICROSECONDS, if_taken(workload->compiled_us));
    table_number(&table, "sol_share", has_baseline ? NULL : "share", UNIT_SHARE,
                 workload->sol_us / workload->time_us);
    table_text(&table, NULL, "note", workload_note(arena, workload));
  }
  return table;
}
