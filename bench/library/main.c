// The error of the model of cuBLAS, on the half of a table of measurements that it is not fitted
// to.
//
//   bench_library FILE [fit]
//
// FILE has the columns chip,m,n,k,time_us: torch.nn.functional.linear in bfloat16, in a graph that
// goes round six weights. `fit` searches for better constants on the other half, and prints them.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/rng.h"
#include "eval/device/sim/sim.h"
#include "eval/estimate/gemm_time.h"

enum { WEIGHTS = 6, CONSTANTS = sizeof(GemmConstants) / sizeof(double) };

#define L2_USABLE 0.6

typedef struct {
  char name[32];
  Chip chip;
  GemmWork work;
  double time_us;
  bool held_out;
} Row;

static Arena arena;
static VEC(Row) rows;

// A shape is held out on every chip or on none.
static bool read_row(Row *row, char *line) {
  char *rest = line + strcspn(line, ",");
  snprintf(row->name, sizeof row->name, "%.*s", (int)strcspn(line, "_,"), line);
  double m = strtod(rest + 1, &rest), n = strtod(rest + 1, &rest), k = strtod(rest + 1, &rest);
  row->time_us = strtod(rest + 1, NULL);
  if (!(row->time_us > 0) || !sim_find_chip(&row->chip, row->name, &(Error){0})) return false;
  double shared = 2 * (m * k + m * n), weight = 2 * n * k, l2 = L2_USABLE * row->chip.l2_bytes;
  double dram = (shared + WEIGHTS * weight > l2 ? weight : 0) + (shared + weight > l2 ? shared : 0);
  row->work = (GemmWork){1, m, n, k, DTYPE_BFLOAT16, DTYPE_BFLOAT16, .dram_bytes = dram};
  row->held_out = rng_at(rng_at((uint64_t)m, (uint64_t)n), (uint64_t)k) & 1;
  return true;
}

static double ratio_of(const Row *row, const GemmConstants *constants) {
  return gemm_us(&row->work, &row->chip, constants) / row->time_us;
}

static double loss(const GemmConstants *old, const GemmConstants *tried) {
  double sum = 0;
  for (const Row *row = rows.items; row < rows.items + rows.count; row++)
    if (!row->held_out && gemm_constants(&row->chip) == old) sum += fabs(log(ratio_of(row, tried)));
  return sum;
}

// Coordinate descent, in ever smaller steps.
static GemmConstants fit(const GemmConstants *old) {
  union {
    GemmConstants constants;
    double values[CONSTANTS];
  } best = {*old}, tried;
  double least = loss(old, old);
  for (int round = 0; round < 24; round++)
    for (int i = 0; i < 2 * CONSTANTS; i++) {
      tried = best;
      tried.values[i / 2] *= exp((i % 2 ? 0.5 : -0.5) * pow(0.85, round));
      const GemmConstants *c = &tried.constants;
      double own =
          fmax(c->peak_share, fmax(c->dram_share, c->last_wave)) > 1 ? least : loss(old, c);
      if (own < least) least = own, best = tried, i--;
    }
  for (int i = 0; i < CONSTANTS; i++) printf("%s%.3g", i ? ", " : "{", best.values[i]);
  printf("}\n");
  return best.constants;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void report(const char *name, const GemmConstants *constants) {
  VEC(double) errors = {0};
  for (const Row *row = rows.items; row < rows.items + rows.count; row++)
    if (row->held_out && text_equal(row->name, name))
      PUSH(&arena, errors, 100 * fabs(ratio_of(row, constants) - 1));
  if (!errors.items) return;
  qsort(errors.items, errors.count, sizeof(double), ascending);
  printf("%-5s %zu shapes held out: median error %.1f%%, 90th percentile %.1f%%\n", name,
         errors.count, errors.items[errors.count / 2], errors.items[errors.count * 9 / 10]);
}

int main(int argc, char **argv) {
  FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
  if (!file) return fprintf(stderr, "usage: bench_library FILE [fit]\n"), 2;
  Row row;
  for (char line[256]; fgets(line, sizeof line, file);)
    if (strchr(line, ',') && read_row(&row, line)) PUSH(&arena, rows, row);
  fclose(file);
  Texts done = {0};
  for (const Row *each = rows.items; each < rows.items + rows.count; each++) {
    if (texts_contain(done, each->name)) continue;
    PUSH(&arena, done, each->name);
    const GemmConstants *shipped = gemm_constants(&each->chip);
    GemmConstants constants = argc > 2 ? fit(shipped) : *shipped;
    report(each->name, &constants);
  }
  return 0;
}
