// The simulator's benchmarks. A full run is cut off at so many MILLIONS of warp instructions.
#include <stdio.h>
#include <stdlib.h>

#include "bench/sim/bench.h"
#include "eval/device/sim/sim.h"
#include "eval/lang/cuda/compiler.h"

static const char USAGE[] = "usage: bench_sim speed MILLIONS PROBLEM...\n"
                            "       bench_sim cores CORES PROBLEM...\n"
                            "       bench_sim sampling MILLIONS PROBLEM...\n"
                            "       bench_sim model ROWS FOLDER [fitted|held-out|library]\n";

static Benchmark *find_benchmark(const char *name) {
  static const struct {
    const char *name;
    Benchmark *run;
  } all[] = {{"speed", bench_speed},
             {"cores", bench_cores},
             {"sampling", bench_sampling},
             {"model", bench_model}};
  for (size_t i = 0; i < COUNT(all); i++)
    if (text_equal(name, all[i].name)) return all[i].run;
  return NULL;
}

int main(int argc, char **argv) {
  Benchmark *benchmark = argc > 3 ? find_benchmark(argv[1]) : NULL;
  if (!benchmark) return fputs(USAGE, stderr), ERROR_INPUT;
  Error err;
  Bench bench = {.device = sim_open(NULL, &err),
                 .cores = (int)strtol(argv[2], NULL, 10),
                 .rows = strtoul(argv[2], NULL, 10),
                 .limit = (uint64_t)(strtod(argv[2], NULL) * 1e6)};
  Compiler *compiler = bench.device ? compiler_start((Texts){0}, false, &err) : NULL;
  bool ok = compiler && (bench.compiler = compiler_connect(compiler, &err)) >= 0 &&
            benchmark(&bench, argv + 3, &err);
  if (!ok) fprintf(stderr, "%s\n", err.message);
  bench_end(&bench);
  if (compiler) compiler_stop(compiler);
  if (bench.device) bench.device->ops->close(bench.device);
  return ok ? 0 : (int)err.kind;
}
