// judge.h: says whether a kernel is right, how fast it is and of what kind. docs/judge.md says what
// that is worth. It runs in the runner, never in the main process.
#pragma once

#include "eval/device/device.h"
#include "eval/judge/job.h"

typedef struct Judge Judge;

// The judge borrows the devices and the connections.
typedef struct {
  Device *device;
  Device *simulator; // beside a GPU, to screen kernels and to count what they do; otherwise NULL
  bool no_screen;    // only count
  bool warm_cache;   // time runs with their tensors in the L2
  int compiler;      // from compiler_connect
  int python;        // from python_door, if a problem may have a .py file
  // If not NULL, this is told about once a second how far a long step has got, from 0 to 1.
  void (*progress)(void *context, const char *step, double done);
  void *context;
} JudgeConfig;

Judge *judge_open(const JudgeConfig *config);
void judge_close(Judge *judge);

// False means that the tool or the problem failed; a bad kernel is a verdict in `out`. Both results
// live in the arena, and borrow from the job and the device.
bool judge_job(Evaluation *out, Attachments *dump, Arena *arena, Judge *judge, const Job *job,
               Error *err);
