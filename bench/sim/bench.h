// bench.h: what the simulator's benchmarks share.
#pragma once

#include "eval/judge/device_tensors.h"

typedef struct {
  Arena arena;
  Device *device;
  int compiler;
  uint64_t limit;      // of a full run, in warp instructions
  DeviceTensors stage; // of the current problem
} Bench;

// A kernel that is rejected is an error. It stays loaded until the bench's arena is freed.
bool bench_load(Program *out, Bench *bench, Source source, Error *err);

// Runs a workload, and gives the CPU time if `seconds` is not NULL. A finding is an error, but for
// a full run's being cut off at the limit.
bool bench_run(RunResult *out, double *seconds, Bench *bench, const Program *program,
               size_t workload, RunOptions request, Error *err);

// Makes the problem the current one, and unloads the kernels of the last.
const Problem *bench_begin(Bench *bench, const char *name, Error *err);

// Each prints its figures for these problems.
typedef bool Benchmark(Bench *bench, char *const *problems, Error *err);
Benchmark bench_speed, bench_sampling, bench_model;
