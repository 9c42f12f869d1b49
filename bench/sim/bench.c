#include "bench/sim/bench.h"

#include <time.h>

bool bench_load(Program *out, Bench *bench, Source source, Error *err) {
  Arena *arena = &bench->arena;
  Program compiled;
  Finding finding = {0};
  return program_parse(&compiled, &finding, arena, source, bench->stage.problem, err) &&
         (finding.verdict || program_compile(&compiled, &finding, arena, &bench->device->info.chip,
                                             bench->compiler, err)) &&
         (finding.verdict || program_load(out, &finding, arena, &compiled, bench->device, err)) &&
         (!finding.verdict || FAIL(err, ERROR_INPUT, "%s", finding.message));
}

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

// Reading an input makes it, which is not the simulator's work.
static bool make_inputs(DeviceTensors *stage, Error *err) {
  Arena arena = {0};
  bool ok = true;
  for (size_t i = 0; ok && i < stage->problem->tensors.count; i++)
    ok = stage->bindings[i].access == ACCESS_OUTPUT ||
         device_tensors_read(&(Array){0}, &arena, stage, i, err);
  arena_free(&arena);
  return ok;
}

bool bench_run(RunResult *out, double *seconds, Bench *bench, const Program *program,
               size_t workload, RunOptions request, Error *err) {
  DeviceTensors *stage = &bench->stage;
  InputSpec draw = {.workload = stage->problem->workloads.items[workload], .seed = 1};
  bool full = request.mode == RUN_TIME;
  request.warp_instruction_limit = full ? bench->limit : UINT32_MAX;
  if (!device_tensors_set(stage, &draw, err) || (seconds && !make_inputs(stage, err))) return false;
  double start = cpu_seconds();
  if (!device_tensors_run(out, &bench->arena, stage, program, &draw, request, err)) return false;
  if (seconds) *seconds = cpu_seconds() - start;
  Verdict verdict = out->finding.verdict;
  return !verdict || (full && verdict == VERDICT_TIMEOUT) ||
         FAIL(err, ERROR_INPUT, "%s", out->finding.message);
}

const Problem *bench_begin(Bench *bench, const char *name, Error *err) {
  device_tensors_clear(&bench->stage);
  arena_free(&bench->arena);
  const Problem *problem = problem_load(&bench->arena, name, err);
  if (!problem) return NULL;
  bench->stage =
      (DeviceTensors){problem_for_inputs(&bench->arena, problem), .device = bench->device};
  Program *generator = problem->inputs.text ? NEW(&bench->arena, Program, 1) : NULL;
  if (generator && !bench_load(generator, bench, problem->inputs, err)) return NULL;
  bench->stage.problem = problem;
  bench->stage.generator = generator;
  return problem;
}
