// subject.h: a problem as the judge holds it between jobs: tested, with its exams and its baseline.
#pragma once

#include "eval/judge/judge.h"
#include "eval/judge/torch_times.h"

typedef struct {
  Arena arena;
  const Problem *problem;
  uint64_t seed;
  Oracle *oracle;
  Oracle *screen;         // on the simulator beside a GPU; NULL if there is none
  const char *unscreened; // why a GPU has none
  double *baseline_us;    // for each workload; NULL until a kernel needs them
  double *cublas_us;      // the same; 0 where there is none
  TorchTimes torch;       // the same
  Texts warnings;         // about those times
} Subject;

enum { KEPT_SUBJECTS = 4 };

// A zeroed one is empty.
typedef struct {
  Subject *kept[KEPT_SUBJECTS]; // the latest first
} Subjects;

// That of the job's problem and seed. A new one copies the problem and tests it.
Subject *subjects_find(Subjects *subjects, const Job *job, const JudgeConfig *config,
                       Toolchain tools, Error *err);
void subjects_close(Subjects *subjects);

bool subject_time_baseline(Subject *subject, Error *err);

// Gives the devices' memory back, until the next job.
void subject_rest(Subject *subject);
