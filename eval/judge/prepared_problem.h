// prepared_problem.h: a problem as the judge holds it between jobs: tested, with its test suites
// and its baseline's times.
#pragma once

#include "eval/judge/job.h"
#include "eval/judge/judge_config.h"
#include "eval/judge/timing/timing.h"
#include "eval/judge/timing/torch_times.h"

// What the baseline and the libraries take at each workload.
typedef struct {
  Timing *kernel;    // of a baseline.cu; all 0 for a baseline.py
  double *cublas_us; // 0 where there is none
  TorchTimes torch;
  Texts warnings;
} BaselineTimes;

typedef struct {
  Arena arena;
  const Problem *problem;
  uint64_t seed;
  double verify_seconds;
  TestSuite *suite;
  TestSuite *screen;      // on the simulator beside a GPU; NULL if there is none
  const char *unscreened; // why a GPU has none
  ProblemFile baseline;
  int compiler;
  const BaselineTimes *times; // NULL until a kernel needs them
} PreparedProblem;

enum { KEPT_PROBLEMS = 4 };

// A zeroed one is empty.
typedef struct {
  PreparedProblem *kept[KEPT_PROBLEMS]; // the latest first
} PreparedProblems;

// That of the job's problem and seed. A new one copies the problem and tests it.
PreparedProblem *prepared_problems_find(PreparedProblems *problems, const Job *job,
                                        const JudgeConfig *config, Toolchain tools, Error *err);
void prepared_problems_close(PreparedProblems *problems);

// What a kernel file that is the baseline consists of.
Baseline prepared_problem_baseline(const PreparedProblem *prepared);

// `own`, if not NULL, are the timings of a kernel that is the baseline itself.
const BaselineTimes *prepared_problem_times(PreparedProblem *prepared, const Timing *own,
                                            CacheState cache, Error *err);

// Gives the devices' memory back, until the next job.
void prepared_problem_release_buffers(PreparedProblem *prepared);
