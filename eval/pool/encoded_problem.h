// encoded_problem.h: a problem as it is sent, encoded once for all the jobs that are about it.
#pragma once

#include "eval/judge/job.h"

typedef struct EncodedProblem {
  Arena arena;
  struct EncodedProblem *next;
  const char *key; // the same for two problems that a runner need not tell apart
  uint64_t serial;
  Str message;
  size_t workloads, holders;
  void *label; // for the pool's own use; it may live in the encoded problem's arena
} EncodedProblem;

// A zeroed one is empty.
typedef struct {
  EncodedProblem *first;
  uint64_t serials;
} EncodedProblems;

// The encoded problem lasts until it is released, and then until another problem is held.
EncodedProblem *encoded_problem_hold(EncodedProblems *problems, const Problem *problem);
void encoded_problem_release(EncodedProblem *encoded);

void encoded_problems_free(EncodedProblems *problems);

// Whether the evaluation has the workloads that such a job about this problem gives.
bool encoded_problem_fits(const EncodedProblem *encoded, JobKind kind,
                          const Evaluation *evaluation);
