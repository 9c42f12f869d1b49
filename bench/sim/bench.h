// bench.h: what the simulator's benchmarks share.
#pragma once

#include "eval/judge/oracle/oracle.h"

typedef struct {
  Arena arena;
  Device *device;
  int compiler, cores;
  uint64_t limit;      // of a full run, in warp instructions
  size_t rows;         // to draw from each table of measured times
  DeviceTensors stage; // of the current problem
} Bench;

// A kernel that is rejected is an error. It stays loaded until the bench's arena is freed.
bool bench_load(Program *out, Bench *bench, Source source, Error *err);

typedef struct {
  int cores;
  double
      share; // the run is cut short once about this share of its warps have ended; then, how many
  SimResult result;
  double cpu_seconds, wall_seconds;
} BenchRun;

// Each runs a workload, and a finding is an error. The first two fields of `run` say how.
bool bench_run(BenchRun *run, Bench *bench, const Program *program, size_t workload, Error *err);
bool bench_estimate(SimResult *out, Bench *bench, const Program *program, const Workload *workload,
                    uint64_t seed, Error *err);

// Makes the problem the current one, and unloads the kernels of the last.
const Problem *bench_begin(Bench *bench, const char *name, Error *err);

void bench_end(Bench *bench);

// Each prints its figures for these problems.
typedef bool Benchmark(Bench *bench, char *const *problems, Error *err);
Benchmark bench_speed, bench_cores, bench_sampling, bench_model;
