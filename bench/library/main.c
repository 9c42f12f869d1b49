// The errors of the models in eval/estimate, on the half of some measurements that they are not
// fitted to. With `fit` it searches for better constants on the other half, and prints them.
//
//   bench_library FILE.csv [fit]    cuBLAS. The columns are chip,m,n,k,time_us, of
//                                   torch.nn.functional.linear in bfloat16, in a graph that goes
//                                   round six weights.
//   bench_library FILE.json [fit]   PyTorch and cuDNN, from bench/kernelbench/kernels.py
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/rng.h"
#include "eval/device/sim/sim.h"
#include "eval/estimate/gemm_time.h"
#include "eval/estimate/torch_time.h"

enum { WEIGHTS = 6, ROUNDS = 20, MOST_CONSTANTS = sizeof(TorchConstants) / sizeof(double) };

#define L2_USABLE 0.6
#define SHORT_KERNEL_US 50

typedef union {
  GemmConstants gemm;
  TorchConstants torch;
  double values[MOST_CONSTANTS];
} Constants;

typedef struct {
  const char *group; // that it is reported in
  const void *model; // rows with the same one share their constants
  Chip chip;
  GemmWork work;
  const cJSON *kernels; // of PyTorch, in place of `work`
  double time_us;
  bool held_out;
} Row;

static Arena arena;
static VEC(Row) rows;

// A shape is held out on every chip or on none.
static void read_gemm(char *line) {
  char *rest = strchr(line, ',');
  Row row = {.group = str_copy(&arena, (Str){line, strcspn(line, "_,")})};
  if (!rest || !sim_find_chip(&row.chip, row.group, &(Error){0})) return;
  double m = strtod(rest + 1, &rest), n = strtod(rest + 1, &rest), k = strtod(rest + 1, &rest);
  double shared = 2 * (m * k + m * n), weight = 2 * n * k, l2 = L2_USABLE * row.chip.l2_bytes;
  double dram = (shared + WEIGHTS * weight > l2 ? weight : 0) + (shared + weight > l2 ? shared : 0);
  row.model = gemm_constants(&row.chip);
  row.work = (GemmWork){1, m, n, k, DTYPE_BFLOAT16, DTYPE_BFLOAT16, .dram_bytes = dram};
  row.time_us = strtod(rest + 1, NULL);
  row.held_out = rng_at(rng_at((uint64_t)m, (uint64_t)n), (uint64_t)k) & 1;
  PUSH(&arena, rows, row);
}

static void read_problem(const cJSON *problem, const char *way) {
  Row row = {way, .kernels = json_get(problem, way), .held_out = json_is_true(problem, "held_out"),
             .time_us = json_number(problem, text_format(&arena, "%s_us", way), NAN)};
  if (!sim_find_chip(&row.chip, "h100", &(Error){0})) return;
  // KernelBench's times include the host's, which would bend the fit where the kernels are short.
  if (!row.held_out && row.time_us < SHORT_KERNEL_US * cJSON_GetArraySize(row.kernels)) return;
  PUSH(&arena, rows, row);
  const cJSON *first = cJSON_GetArrayItem(row.kernels, 0);
  if (!text_equal(way, "eager") || cJSON_GetArraySize(row.kernels) != 1 ||
      !text_equal(json_string(first, "kind", ""), "conv"))
    return;
  row.group = "one conv";
  PUSH(&arena, rows, row);
}

static double ratio_of(const Row *row, const Constants *c) {
  return (row->model ? gemm_us(&row->work, &row->chip, &c->gemm)
                     : torch_us(row->kernels, &row->chip, TF32_CONVOLUTIONS, &c->torch)) /
         row->time_us;
}

static double loss(const void *model, const Constants *c) {
  double sum = 0;
  for (const Row *row = rows.items; row < rows.items + rows.count; row++)
    if (!row->held_out && row->model == model) sum += fabs(log(ratio_of(row, c)));
  return sum;
}

// No share may pass the whole.
static bool is_physical(const void *model, const Constants *c) {
  if (model) return fmax(c->gemm.peak_share, fmax(c->gemm.dram_share, c->gemm.last_wave)) <= 1;
  bool fits = true;
  for (size_t i = 0, first = sizeof(ConvConstants) / sizeof(double); i < MOST_CONSTANTS; i++)
    fits &= c->values[i] <= 1 || (i >= first && (i - first) % 3 == 2); // but for `rows_per_sm`
  return fits;
}

// Coordinate descent, in ever smaller steps.
static void fit(Constants *best, const void *model) {
  int count = model ? sizeof(GemmConstants) / sizeof(double) : MOST_CONSTANTS;
  double least = loss(model, best);
  for (int round = 0; round < ROUNDS; round++)
    for (int i = 0; i < 2 * count; i++) {
      Constants tried = *best;
      tried.values[i / 2] *= exp((i % 2 ? 0.5 : -0.5) * pow(0.82, round));
      double own = is_physical(model, &tried) ? loss(model, &tried) : least;
      if (own < least - 1e-3) least = own, *best = tried, i--;
    }
  for (int i = 0; i < count; i++) printf("%.3g%s", best->values[i], i + 1 < count ? ", " : "\n");
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void report(const char *group, const Constants *constants) {
  VEC(double) errors = {0};
  for (const Row *row = rows.items; row < rows.items + rows.count; row++)
    if (row->held_out && text_equal(row->group, group))
      PUSH(&arena, errors, 100 * fabs(ratio_of(row, constants) - 1));
  if (!errors.items) return;
  qsort(errors.items, errors.count, sizeof(double), ascending);
  printf("%-8s %zu held out: median error %.1f%%, 90th percentile %.1f%%\n", group, errors.count,
         errors.items[errors.count / 2], errors.items[errors.count * 9 / 10]);
}

static bool read_rows(const char *path, Error *err) {
  const char *text = file_read_text(&arena, path, GIB, err);
  if (text && text_ends_with(path, ".csv")) {
    for (Str line, rest = str_of(text); str_split(&line, &rest, '\n');)
      read_gemm(str_copy(&arena, line));
    return true;
  }
  const cJSON *all = text ? json_parse(&arena, (Source){path, text}, err) : NULL;
  JSON_EACH (problem, all) read_problem(problem, "eager"), read_problem(problem, "compiled");
  return all;
}

int main(int argc, char **argv) {
  Error err = {.message = "usage: bench_library FILE [fit]"};
  if (argc < 2 || !read_rows(argv[1], &err)) return fprintf(stderr, "%s\n", err.message), 2;
  Texts done = {0};
  Constants constants = {0};
  const void *model = &constants;
  for (const Row *row = rows.items; row < rows.items + rows.count; row++) {
    if (texts_contain(done, row->group)) continue;
    PUSH(&arena, done, row->group);
    if (row->model != model) {
      model = row->model;
      constants = model ? (Constants){*gemm_constants(&row->chip)}
                        : (Constants){.torch = torch_constants()};
      if (argc > 2) fit(&constants, model);
    }
    report(row->group, &constants);
  }
  return 0;
}
