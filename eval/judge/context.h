// context.h: what the steps of judge.c and figures.c share.
#pragma once

#include "eval/judge/cell.h"
#include "eval/judge/subject.h"

// One kernel on its way through the steps.
typedef struct {
  Arena arena; // holds its programs, and so its place on the devices
  Judge *judge;
  const JudgeConfig *config;
  const Job *job;
  Evaluation *out;
  Finding finding;
  Subject *subject;
  Program compiled, loaded, simulated; // the last has no kernel if the simulator cannot run it
  Traits traits;
  KernelRun trial;
  struct {
    Program loaded;
    Finding finding;
    KernelRun trial;
  } rival;
} JudgeContext;

// The trial, moved to the simulator beside a GPU.
static inline KernelRun context_on_simulator(JudgeContext *h, Finding *finding) {
  KernelRun trial = h->trial;
  trial.oracle = h->subject->screen;
  trial.program = &h->simulated;
  trial.finding = finding;
  trial.screening = true;
  return trial;
}

static inline void context_warn(JudgeContext *h, const char *warning) {
  PUSH(h->trial.arena, h->out->warnings, warning);
}

// figures.c: the steps that fill in the evaluation's times, counters and cell.
bool figures_time(JudgeContext *h, Error *err);
bool figures_compare(JudgeContext *h, Error *err);
bool figures_describe(JudgeContext *h, Error *err);
bool figures_profile(JudgeContext *h, Error *err);
