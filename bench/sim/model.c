// Modelled times against published ones. A seed has a comment for each row of the table:
//
//   // Published: 3601 us[ with NAME=VALUE…]
//
// A NAME is a tunable's, or `workload`, which counts from 0.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/sim/bench.h"

static const char MARK[] = "// Published: ";

typedef struct {
  double modelled, published;
} Rung;

typedef VEC(Rung) Rungs;

static int setting(Arena *arena, const char *comment, const char *name, int otherwise) {
  const char *found = strstr(comment, text_format(arena, " %s=", name));
  return found ? (int)strtol(strchr(found, '=') + 1, NULL, 10) : otherwise;
}

static const char *retune(Arena *arena, const Kernel *kernel, const char *comment) {
  Tuning tuning = kernel_defaults(kernel);
  for (size_t i = 0; i < kernel->tunables.count; i++)
    tuning.values[i] = setting(arena, comment, kernel->tunables.items[i].name, tuning.values[i]);
  return kernel_retune(arena, kernel, &tuning);
}

static bool add_rungs(Rungs *rungs, Bench *bench, Source source, Error *err) {
  Arena *arena = &bench->arena;
  const Kernel *kernel = kernel_parse(arena, source, bench->stage.problem, err);
  for (Str line, rest = str_of(source.text); kernel && str_split(&line, &rest, '\n');) {
    const char *comment = str_copy(arena, line), *settings = strstr(comment, " with ");
    if (!text_starts_with(comment, MARK)) continue;
    Program program;
    SimResult run;
    int workload = setting(arena, comment, "workload", 0);
    if (!bench_load(&program, bench, (Source){source.name, retune(arena, kernel, comment)}, err) ||
        !bench_estimate(&run, bench, &program, workload, 1, err))
      return false;
    Rung rung = {run.time_us, strtod(comment + strlen(MARK), NULL)};
    PUSH(arena, *rungs, rung);
    printf("%-36s %9.1f us %-8s published %9.1f us %+4.0f%%%s\n", source.name, rung.modelled,
           run.bottleneck, rung.published, 100 * (rung.modelled / rung.published - 1),
           settings ? settings : "");
  }
  return kernel;
}

// Spearman's correlation: Pearson's, of ranks. These are twice the usual ones, less their mean, so
// equal times share a rank.
static double rank_correlation(Rungs rungs) {
  double products = 0, ours = 0, theirs = 0;
  for (const Rung *rung = rungs.items; rung < rungs.items + rungs.count; rung++) {
    double modelled = 0, published = 0;
    for (const Rung *other = rungs.items; other < rungs.items + rungs.count; other++) {
      modelled += (other->modelled < rung->modelled) - (other->modelled > rung->modelled);
      published += (other->published < rung->published) - (other->published > rung->published);
    }
    products += modelled * published;
    ours += modelled * modelled;
    theirs += published * published;
  }
  return products / sqrt(ours * theirs);
}

static void summarise(Rungs rungs) {
  double error = 0;
  int apart = 0, swapped = 0;
  for (const Rung *rung = rungs.items; rung < rungs.items + rungs.count; rung++) {
    error += fabs(log(rung->modelled / rung->published)) / (double)rungs.count;
    for (const Rung *other = rungs.items; other < rungs.items + rungs.count; other++) {
      if (other->published < 1.2 * rung->published) continue;
      apart++;
      swapped += other->modelled <= rung->modelled;
    }
  }
  printf("rank correlation %.2f; %d of %d pairs that differ by 20%% are out of order; mean error "
         "%.0f%%\n",
         rank_correlation(rungs), swapped, apart, 100 * expm1(error));
}

bool bench_model(Bench *bench, char *const *problems, Error *err) {
  for (; *problems; problems++) {
    const Problem *problem = bench_begin(bench, *problems, err);
    if (!problem) return false;
    Rungs rungs = {0};
    for (size_t i = 0; i < problem->seeds.count; i++)
      if (!add_rungs(&rungs, bench, problem->seeds.items[i], err)) return false;
    if (rungs.count > 1) summarise(rungs);
  }
  return true;
}
