// parts.h: where a whole model's time goes, and its costliest parts as problems.
#pragma once

#include "eval/chip.h"
#include "eval/problem/import/import.h"

typedef struct {
  const char *name; // "conv2d"
  int64_t calls;
  double time_us; // of them all
} OperatorTime;

// A chain of operators that one kernel could do, with all its repeats in the model.
typedef struct {
  const char *name;          // "1_conv2d_relu", which is good for a folder
  const char *steps, *shape; // "conv2d, relu", and that of its result
  int64_t line, calls;
  double time_us;
  const char *source; // a module that does only this
} Part;

typedef struct {
  bool measured; // on the GPU; otherwise each operator is taken to run at the speed of light
  double time_us;
  VEC(OperatorTime) operators; // both with the costliest first
  VEC(Part) parts;
} Ranking;

// Ranks the model in the file at `path`, and keeps its `top` costliest parts. Unlike a problem, it
// may import the modules beside it.
bool parts_rank(Ranking *out, Importer *importer, const char *path, int top,
                const DeviceInfo *device, Error *err);

const Problem *part_import(Importer *importer, const Part *part, Error *err);

// Amdahl's law: how much faster the whole gets if a `share` of its time gets `factor` times as
// fast.
double amdahl_speedup(double share, double factor);
