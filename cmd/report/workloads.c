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

// One that was not taken is 0.
static void add_time(Table *table, double time_us) {
  table_add_number(table, time_us > 0 ? time_us : NAN);
}

// A CSV's columns keep their places from release to release, while people read the note last.
Table table_of_workloads(Arena *arena, const Evaluation *evaluation) {
  bool has_cublas = evaluation->workloads.count && evaluation->workloads.items[0].cublas_us > 0;
  bool has_baseline = evaluation->baseline != BASELINE_NONE;
  Column columns[] = {
      {"shape", "workload", UNIT_TEXT, false},
      {"time_us", evaluation_timing(evaluation), UNIT_MICROSECONDS, false},
      {"baseline_us", baseline_is_kernel_file(evaluation->baseline) ? "baseline" : NULL,
       UNIT_MICROSECONDS, false},
      {"speedup", has_baseline ? "speedup" : NULL, UNIT_SPEEDUP, false},
      {"sol_us", "SOL", UNIT_MICROSECONDS, false},
      {"cublas_us", has_cublas ? "cuBLAS" : NULL, UNIT_MICROSECONDS, false},
      {"note", NULL, UNIT_TEXT, false},
      {"eager_us", evaluation->eager_us > 0 ? "eager" : NULL, UNIT_MICROSECONDS, false},
      {"compiled_us", evaluation->compiled_us > 0 ? "torch.compile" : NULL, UNIT_MICROSECONDS,
       false},
      {"sol_share", has_baseline ? NULL : "share", UNIT_SHARE, false},
      {NULL, "note", UNIT_TEXT, false},
  };
  Table table = table_begin(arena, columns, COUNT(columns));
  EACH (workload, evaluation->workloads) {
    table_add_text(&table, unit_shape(arena, workload->axes));
    table_add_number(&table, workload->time_us);
    table_add_number(&table, workload->baseline_us);
    table_add_number(&table, workload->baseline_us / workload->time_us);
    table_add_number(&table, workload->sol_us);
    add_time(&table, workload->cublas_us);
    table_add_text(&table, workload_note(arena, workload));
    add_time(&table, workload->eager_us);
    add_time(&table, workload->compiled_us);
    table_add_number(&table, workload->sol_us / workload->time_us);
    table_add_text(&table, workload_note(arena, workload));
  }
  return table;
}
