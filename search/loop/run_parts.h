// run_parts.h: what the files of a run share. Each stage of the loop has one:
//
//   run_start.c   opens the folder, and brings in the seeds
//   run_ask.c     requests to models
//   run_judge.c   takes a candidate to its verdict
//   run_tune.c    tunes the accepted ones, one at a time
//   run.c         turns them all, saves, reports and stops
//
// The history says what is to be done. The stages keep only what is in flight, and can lose it.
#pragma once

#include "search/llm/streak.h"
#include "search/loop/run.h"
#include "search/prompt/prompt.h"

// What messages call a kernel that came from no file.
#define KERNEL_NAME "kernel.cu"

typedef enum { ERRAND_ASK, ERRAND_CHECK, ERRAND_TRIAL, ERRAND_KINDS } ErrandKind;

// Something that waits for the services. Each stage puts one at the start of its own struct.
typedef struct Errand {
  Waiter waiter;
  Run *run;
  ErrandKind kind;
  Arena arena; // holds the errand itself
  struct Errand *next;
} Errand;

struct Run {
  Arena arena;
  SearchConfig config;
  const Problem *problem;
  Services *services;
  Observer observer;
  History *history;
  Prompter prompter;
  double started;

  Errand *errands[ERRAND_KINDS]; // in the order of their making
  int jobs_out;
  int judge_failures; // in a row
  struct TuningJob *tuning;
  ReplyStreak streaks[MAX_MODELS + 1]; // of each model; the last is the reviewer's

  bool finished, failed;
  bool draining; // it has failed, but first judges the replies that were paid for
  Error error;
  Error set_aside; // why a candidate was left without a verdict; its kind is 0 if none was

  bool told_no_profile, told_guessed_usage;
  size_t announced; // of history->judged
  const Candidate *saved_best;
  size_t saved_guidance; // how many versions there were
};

// A zeroed struct of `size` bytes that starts with an Errand.
void *errand_begin(Run *run, ErrandKind kind, size_t size, Waiter waiter);
void errand_end(Errand *errand);
int errand_count(const Run *run, ErrandKind kind);

// Keeps the first failure. Returns false.
bool run_fail(Run *run, const Error *err);

PRINTF(2) void run_notice(const Run *run, const char *format, ...);

bool run_is_serial(const Run *run);
bool run_has_free_runner(const Run *run);

// Gives the job its problem, and its kernel a name. The errand's on_result must call run_job_done.
void run_submit(Errand *errand, Job job, const Candidate *named_as, bool fresh);

// False if the judge failed. That ends the run if the problem is at fault, or it keeps happening.
bool run_job_done(Run *run, const JobResult *result);

// Opens the history, and brings it up to date with the configuration.
bool start_run(Run *run, Error *err);

// Adds the baseline once the seeds turn out to be no better.
void start_advance(Run *run);

// Returns why no more requests can be sent, or STOP_NONE.
StopReason ask_advance(Run *run);

// Charges the requests in flight. The charges are events, so save the run afterwards.
void ask_cancel_all(Run *run);

// Charges what was set aside for the requests that were in flight when the run was killed.
void ask_charge_lost_requests(Run *run);

// False once no review is to come: it has arrived, or cannot be paid for.
bool ask_for_review(Run *run, const Candidate *candidate);

void judge_advance(Run *run);

// For a candidate that the tuner has judged in full.
void judge_take(Run *run, const Candidate *candidate, const Evaluation *evaluation);

// Candidates that are on their way to a verdict: all, or those that are no model's work.
int judge_waiting(const Run *run);
int judge_waiting_starters(const Run *run);

// Whether a candidate that may be a new best is on its way.
bool judge_has_contender(const Run *run);

void tune_advance(Run *run);
void tune_cancel(Run *run);
void tune_status(RunStatus *status, const Run *run);
