// Modelled times against measured ones. The rows of a table come from a CSV file, or for a ladder
// from its seeds' comments:
//
//   // Published: 3601 us[ with NAME=VALUE…]
//
// A NAME, or a column, is a tunable's, an axis's, or `workload`, which counts from 0.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/rng.h"
#include "bench/sim/accuracy.h"
#include "bench/sim/bench.h"
#include "eval/device/sim/sim.h"

// Where the measured kernel is a library's, ours is the fastest of the problem's seeds.
typedef enum { FITTED, HELD_OUT, LIBRARY, TABLE_ROLES } TableRole;

typedef struct {
  TableRole role;
  const char *problem, *chip;
  const char *file, *key; // in the folder of data, and its name for the chip; NULL for a ladder
} TimeTable;

// The model's fitted constants were chosen on the FITTED tables alone.
static const TimeTable tables[] = {
    {FITTED, "bench/sim/sgemm", "a6000", NULL, NULL},
    {FITTED, "bench/sim/sum", "h100", NULL, NULL},
    {FITTED, "bench/sim/transpose", "h100", NULL, NULL},
    {FITTED, "bench/sim/partial_sums", "a100_pcie", NULL, NULL},
    {FITTED, "bench/sim/convolution", "a100_pcie", "hub_convolution.csv", "a100_pcie_40gb"},
    {FITTED, "bench/sim/convolution", "a4000", "hub_convolution.csv", "a4000"},
    {FITTED, "bench/sim/xgemm", "rtx3090", "hub_sgemm.csv", "rtx3090"},
    {HELD_OUT, "bench/sim/convolution", "a6000", "hub_convolution.csv", "a6000"},
    {HELD_OUT, "bench/sim/xgemm", "rtx2080ti", "hub_sgemm.csv", "rtx2080ti"},
    {HELD_OUT, "bench/sim/rmsnorm", "h100", NULL, NULL},
    {HELD_OUT, "bench/sim/layernorm", "a40", NULL, NULL},
    {HELD_OUT, "bench/sim/hgemm", "a100_pcie", NULL, NULL},
    {HELD_OUT, "bench/sim/staged_layernorm", "a100", NULL, NULL},
    {HELD_OUT, "bench/sim/large_transpose", "h100", NULL, NULL},
    {HELD_OUT, NULL, "h100", "bench/sim/measured/h100.csv", NULL}, // our own, run in full
    {LIBRARY, "bf16_gemm", "a100", "aic_bf16_linear.csv", "a100_sxm"},
    {LIBRARY, "bf16_gemm", "l40s", "aic_bf16_linear.csv", "l40s"},
    {LIBRARY, "bf16_gemm", "h100", "aic_bf16_linear.csv", "h100_sxm"},
    {LIBRARY, "bf16_gemm", "h200", "aic_bf16_linear.csv", "h200_sxm"},
};

// A library has other tiles for sides below this, and finds smaller weights in the L2.
enum { LEAST_SIDE = 2048, MOST_FILE_BYTES = 1 << 26 };
#define USUAL_NOISE 0.01

static const char MARK[] = "// Published: ";

// A row is its settings, each as " NAME=VALUE".
static const char *find_setting(Arena *arena, const char *row, const char *name) {
  const char *found = strstr(row, text_format(arena, " %s=", name));
  return found ? strchr(found, '=') + 1 : NULL;
}

static double setting(Arena *arena, const char *row, const char *name, double otherwise) {
  const char *value = find_setting(arena, row, name);
  return value ? strtod(value, NULL) : otherwise;
}

static const char *word_of(Arena *arena, const char *row, const char *name) {
  const char *value = find_setting(arena, row, name);
  return value ? str_copy(arena, (Str){value, strcspn(value, " ")}) : "";
}

static bool read_rows(Texts *rows, Arena *arena, const char *path, const char *key, Error *err) {
  const char *text = file_read_text(arena, path, MOST_FILE_BYTES, err);
  Str header, line, rest = str_of(text ? text : "");
  for (str_split(&header, &rest, '\n'); text && str_split(&line, &rest, '\n');) {
    Buffer row = {.arena = arena};
    for (Str name, names = header, value;
         str_split(&name, &names, ',') && str_split(&value, &line, ',');)
      buffer_printf(&row, " %.*s=%.*s", STR_ARG(str_trim(name)), STR_ARG(str_trim(value)));
    const char *all = buffer_text(&row);
    if (strstr(all, " time_us=") && (!key || strstr(all, text_format(arena, " chip=%s ", key))))
      PUSH(arena, *rows, all);
  }
  return text;
}

// False if the problem does not have the row's shape.
static bool workload_of(Workload *out, Arena *arena, const Problem *problem, const char *row) {
  *out = problem->workloads
             .items[(size_t)setting(arena, row, "workload", 0) % problem->workloads.count];
  for (size_t i = 0; i < problem->axes.count; i++) {
    const Axis *axis = &problem->axes.items[i];
    if (!find_setting(arena, row, axis->name)) continue;
    out->shape.axes[i] = (int64_t)setting(arena, row, axis->name, 0);
    if (!axis_allows(axis, out->shape.axes[i]) || out->shape.axes[i] < LEAST_SIDE) return false;
  }
  return shape_complete(&out->shape, problem, &(Error){0});
}

static bool estimate_row(SimResult *out, Bench *bench, Source source, const char *row, Error *err) {
  Arena *arena = &bench->arena;
  const Kernel *kernel = kernel_parse(arena, source, bench->stage.problem, err);
  if (!kernel) return false;
  Tuning tuning = kernel_defaults(kernel);
  for (size_t i = 0; i < kernel->tunables.count; i++)
    tuning.values[i] = (int)setting(arena, row, kernel->tunables.items[i].name, tuning.values[i]);
  Program program;
  Workload workload;
  workload_of(&workload, arena, bench->stage.problem, row);
  return bench_load(&program, bench, (Source){source.name, kernel_retune(arena, kernel, &tuning)},
                    err) &&
         bench_estimate(out, bench, &program, &workload, 1, err);
}

static void add_row(TimePairs *pairs, Arena *arena, const char *row, const SimResult *run) {
  TimePair pair = {run->time_us, setting(arena, row, "time_us", 0),
                   fmax(setting(arena, row, "iqr_pct", 0) / 100, USUAL_NOISE)};
  PUSH(arena, *pairs, pair);
  fprintf(stderr, "%10.1f us %-8s %+4.0f%% %s\n", pair.modelled, run->bottleneck,
          100 * (pair.modelled / pair.measured - 1), row);
}

static bool run_ladder(TimePairs *pairs, Arena *arena, Bench *bench, const TimeTable *table,
                       Error *err) {
  const Problem *problem = bench_begin(bench, table->problem, err);
  for (size_t i = 0; problem && i < problem->seeds.count; i++) {
    Source seed = problem->seeds.items[i];
    for (Str line, rest = str_of(seed.text); str_split(&line, &rest, '\n');) {
      const char *comment = str_copy(arena, line);
      if (!text_starts_with(comment, MARK)) continue;
      const char *row = text_format(arena, "%s time_us=%s", seed.name, comment + strlen(MARK));
      SimResult run;
      if (!estimate_row(&run, bench, seed, row, err)) return false;
      add_row(pairs, arena, row, &run);
    }
  }
  return problem;
}

static bool run_our_own(TimePairs *pairs, Arena *arena, Bench *bench, const TimeTable *table,
                        Error *err) {
  Texts rows = {0};
  if (!read_rows(&rows, arena, table->file, NULL, err)) return false;
  for (size_t i = 0; i < rows.count; i++) {
    const char *row = rows.items[i];
    const Problem *problem = bench_begin(bench, word_of(arena, row, "problem"), err);
    const char *path = word_of(arena, row, "kernel");
    Program program;
    BenchRun run = {.share = 1};
    Source source = {path, problem ? file_read_text(arena, path, MOST_FILE_BYTES, err) : NULL};
    if (!source.text || !bench_load(&program, bench, source, err) ||
        !bench_run(&run, bench, &program, (size_t)setting(arena, row, "workload", 0), err))
      return false;
    add_row(pairs, arena, row, &run.result);
  }
  return true;
}

// Rows are drawn without regard to their times. A seed that the chip cannot run is passed over.
static bool run_sample(TimePairs *pairs, Arena *arena, Bench *bench, const TimeTable *table,
                       const char *folder, Error *err) {
  Texts rows = {0};
  Rng rng = {rng_at(0, table - tables)};
  if (!read_rows(&rows, arena, text_format(arena, "%s/%s", folder, table->file), table->key, err))
    return false;
  size_t wanted = table->role == LIBRARY ? (bench->rows + 3) / 4 : bench->rows;
  const Problem *problem = bench_begin(bench, table->problem, err);
  while (problem && rows.count && pairs->count < wanted) {
    size_t drawn = rng_below(&rng, rows.count);
    const char *row = rows.items[drawn];
    rows.items[drawn] = rows.items[--rows.count];
    if (!workload_of(&(Workload){0}, arena, problem, row)) continue;
    SimResult run, best = {.time_us = INFINITY};
    for (size_t i = 0; i < problem->seeds.count; i++)
      if (estimate_row(&run, bench, problem->seeds.items[i], row, err) &&
          run.time_us < best.time_us)
        best = run;
    if (!best.bottleneck) return false;
    add_row(pairs, arena, row, &best);
    problem = bench_begin(bench, table->problem, err);
  }
  return problem;
}

static bool run_table(TimePairs *pairs, Arena *arena, Bench *bench, const TimeTable *table,
                      const char *folder, Error *err) {
  bench_end(bench);
  bench->device->ops->close(bench->device);
  if (!(bench->device = sim_open(table->chip, err))) return false;
  return !table->file      ? run_ladder(pairs, arena, bench, table, err)
         : !table->problem ? run_our_own(pairs, arena, bench, table, err)
                           : run_sample(pairs, arena, bench, table, folder, err);
}

bool bench_model(Bench *bench, char *const *operands, Error *err) {
  static const char *const roles[TABLE_ROLES] = {"fitted", "held-out", "library"};
  Arena arena = {0};
  struct {
    double rows, error, scaled_error;
  } sums[TABLE_ROLES] = {0};
  bool ok = true;
  printf("%-9s %-27s %-10s %4s %6s %6s %7s %5s %5s\n", "", "table", "chip", "rows", "error",
         "scale", "scaled", "rank", "pick");
  for (const TimeTable *table = tables; ok && table < tables + COUNT(tables); table++) {
    TimePairs pairs = {0};
    if (operands[1] && !text_equal(operands[1], roles[table->role])) continue;
    if (!(ok = run_table(&pairs, &arena, bench, table, operands[0], err))) break;
    Accuracy accuracy = accuracy_of(pairs);
    double rows = (double)pairs.count;
    printf("%-9s %-27s %-10s %4.0f %5.0f%% %6.2f %6.0f%% %5.2f %+4.0f%%\n", roles[table->role],
           table->problem ? table->problem : table->file, table->chip, rows, 100 * accuracy.error,
           accuracy.scale, 100 * accuracy.scaled_error, accuracy.rank_correlation,
           100 * accuracy.pick);
    fflush(stdout);
    sums[table->role].rows += rows;
    sums[table->role].error += rows * log1p(accuracy.error);
    sums[table->role].scaled_error += rows * log1p(accuracy.scaled_error);
  }
  for (TableRole role = 0; ok && role < TABLE_ROLES; role++)
    if (sums[role].rows > 0)
      printf("%-9s %-38s %4.0f %5.0f%% %13.0f%%\n", roles[role], "all rows", sums[role].rows,
             100 * expm1(sums[role].error / sums[role].rows),
             100 * expm1(sums[role].scaled_error / sums[role].rows));
  arena_free(&arena);
  return ok;
}
