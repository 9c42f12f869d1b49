// How long a new kernel takes from source to loadable code, through a warm compiler.
//
//   bench_compile [ROUNDS [WORD]]
//
// Each figure is the median wall time that a client waits, for sources that the cache has not seen.
// WORD picks the sources that have it in their names.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "eval/chip.h"
#include "eval/lang/cuda/compiler.h"
#include "eval/lang/cuda/language_cuda.h"

enum { MAX_ROUNDS = 101 };

typedef struct {
  Arena arena;
  int connection, rounds;
  const char *word;
  const Chip *chip;
} Bench;

// All that the name of a kernel can depend on.
static const Chip hopper = {.arch = 90, .sm_count = 132};

static const Source samples[] = {
    {"plain", "__global__ void k(const float *x, float *y, int n) {\n"
              "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
              "  if (i < n) y[i] = expf(x[i]);\n"
              "}"},
    {"half", "#include <cuda_fp16.h>\n"
             "__global__ void k(half2 *y) { y[threadIdx.x] = h2exp(y[threadIdx.x]); }"},
    {"CUB", "#include <cub/cub.cuh>\n"
            "__global__ void k(float *y) {\n"
            "  __shared__ cub::BlockReduce<float, 256>::TempStorage storage;\n"
            "  *y = cub::BlockReduce<float, 256>(storage).Sum(y[threadIdx.x]);\n"
            "}"},
    {"cooperative groups", "#include <cooperative_groups.h>\n"
                           "#include <cooperative_groups/reduce.h>\n"
                           "namespace cg = cooperative_groups;\n"
                           "__global__ void k(float *y) {\n"
                           "  auto warp = cg::tiled_partition<32>(cg::this_thread_block());\n"
                           "  *y = cg::reduce(warp, y[threadIdx.x], cg::plus<float>());\n"
                           "}"},
};

static bool time_once(double *ms, const Bench *bench, CompileRequest request, int edition,
                      Error *err) {
  Arena arena = {0};
  Binary binary;
  Finding finding;
  request.source.text = text_format(&arena, "%s\n// %d", request.source.text, edition);
  double start = clock_now();
  bool ok = compile(&binary, &finding, &arena, bench->connection, &request, err) &&
            (finding.verdict == VERDICT_OK || FAIL(err, ERROR_INPUT, "%s", finding.message));
  *ms = (clock_now() - start) * 1e3;
  arena_free(&arena);
  return ok;
}

static int compare_times(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

static bool report(const Bench *bench, CompileRequest request, Error *err) {
  double first, again, times[MAX_ROUNDS];
  if (!strstr(request.source.name, bench->word)) return true;
  request.arch = bench->chip->arch;
  if (!time_once(&first, bench, request, 0, err) || !time_once(&again, bench, request, 0, err))
    return false;
  for (int i = 0; i < bench->rounds; i++)
    if (!time_once(&times[i], bench, request, i + 1, err)) return false;
  qsort(times, (size_t)bench->rounds, sizeof *times, compare_times);
  printf("%8.0f %8.0f %8.1f  %s\n", times[bench->rounds / 2], first, again, request.source.name);
  return true;
}

static bool report_seed(Bench *bench, const Problem *problem, Source seed, Error *err) {
  const Kernel *kernel = kernel_parse(&bench->arena, seed, problem, err);
  if (!kernel) return false;
  Tuning tuning = kernel_defaults(kernel);
  size_t *entry_of = NEW(&bench->arena, size_t, kernel->directives.count);
  return report(bench, cuda_request(entry_of, &bench->arena, kernel, &tuning, bench->chip), err);
}

static bool run(Bench *bench, Error *err) {
  printf("%8s %8s %8s  source\n", "new ms", "first ms", "cached");
  Texts entries = {0};
  PUSH(&bench->arena, entries, "k");
  for (size_t i = 0; i < COUNT(samples); i++)
    if (!report(bench, (CompileRequest){.source = samples[i], .entries = entries}, err))
      return false;
  Texts names = problem_bundled(&bench->arena);
  for (size_t i = 0; i < names.count; i++) {
    const Problem *problem = problem_load_bundled(&bench->arena, names.items[i], err);
    if (!problem) return false;
    for (size_t j = 0; j < problem->seeds.count; j++)
      if (!report_seed(bench, problem, problem->seeds.items[j], err)) return false;
  }
  return true;
}

int main(int argc, char **argv) {
  long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 9;
  Bench bench = {.rounds = (int)MAX(1, MIN(rounds, MAX_ROUNDS)),
                 .word = argc > 2 ? argv[2] : "",
                 .chip = &hopper};
  Error err;
  Compiler *compiler = compiler_start((Texts){0}, false, &err);
  bench.connection = compiler ? compiler_connect(compiler, &err) : -1;
  bool ok = bench.connection >= 0 && run(&bench, &err);
  if (!ok) fprintf(stderr, "bench_compile: %s\n", err.message);
  compiler_stop(compiler);
  arena_free(&bench.arena);
  return ok ? 0 : (int)err.kind;
}
