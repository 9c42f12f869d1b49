// fake_services.h: a model and a judge that answer at once, by two functions of the caller's.
#pragma once

#include "base/rng.h"
#include "search/services.h"

typedef struct FakeServices FakeServices;

// What a run sent, as the two functions see it.
typedef struct {
  LlmRequest request;
  const char *prompt; // the user's message
} FakeQuestion;

// `out` starts as a reply with no text and no cost, or as an accepted kernel with no workloads.
typedef void FakeModel(LlmReply *out, Arena *arena, void *context, const FakeQuestion *question);
typedef void FakeJudge(JobResult *out, Arena *arena, void *context, const Job *job,
                       bool new_process);

// Set the fields up to `context`, and call fake_services_init. Each wait gives one answer.
struct FakeServices {
  Services services;
  FakeModel *model;
  FakeJudge *judge;
  void *context;

  Rng *shuffle;    // if set, answers come in any order; otherwise the oldest first
  long interrupts; // if above 0, the wait that counts it down to 0 fails as on Ctrl-C
  int most_asks;   // that were in flight at once
  struct FakeCall *work;
};

// The device is a modelled H100 with two runners.
void fake_services_init(FakeServices *fake);

// Gives each of the problem's workloads its time, against a baseline of 100 µs and a limit of 1 µs.
void fake_times(Evaluation *evaluation, Arena *arena, const Problem *problem,
                const double *times_us);
