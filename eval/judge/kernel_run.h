// kernel_run.h: one kernel sitting one exam.
//
// Each function returns false if the tool or the problem failed. A rejection goes to `finding`,
// after which the functions do nothing more.
#pragma once

#include "base/rng.h"
#include "eval/judge/oracle.h"

typedef struct KernelRun {
  Arena *arena; // for what is reported
  Oracle *oracle;
  const Program *program;
  Finding *finding;
  Texts *warnings;
  Attachments *dump; // if not NULL, gets the tensors of a round that was wrong
  bool screening;    // look for what the simulator finds, but leave the values to the GPU
  Rng rng;           // which the kernel's author cannot foresee
  unsigned runs;
  struct KernelRun *rival; // if not NULL, a GPU times it in turn with this one
} KernelRun;

bool kernel_run_is_open(const KernelRun *trial);

// The verdict `wrong`.
void kernel_run_reject(KernelRun *trial, const TestCase *test_case, const char *reason);

// One run, unchecked. `request` gives the mode, and any aim or budget.
bool kernel_run_run(RunResult *out, KernelRun *trial, const TestCase *test_case, RunOptions request,
                    Error *err);

// A full run, with every element checked.
bool kernel_run_check(RunResult *out, KernelRun *trial, TestCase *test_case, RunMode mode,
                      Error *err);

// The same, unless the simulator gives up for the budget.
bool kernel_run_try_check(RunResult *out, KernelRun *trial, TestCase *test_case, RunMode mode,
                          uint64_t budget, Error *err);

// The second half of that: checks what is on the stage against the round's answer.
bool kernel_run_compare(KernelRun *trial, const TestCase *test_case, Error *err);

// Checks the spots of a sampled run, and counts those that could be checked.
bool kernel_run_check_spots(size_t *checked, KernelRun *trial, TestCase *test_case,
                            SampledElements spots, Error *err);

// Where the reference is costly, the first few wrong elements are given their widest allowance
// before all are: one that stays wrong settles it.
bool kernel_run_is_surely_wrong(bool *out, Arena *arena, KernelRun *trial,
                                const TestCase *test_case, const Array *got, Error *err);

// Does the work for each round, with the outcome of doing so in order until one rejects the kernel.
// It gets a trial of its own where rounds can run side by side; see crew.h.
typedef bool TrialWork(KernelRun *trial, size_t index, void *context, Error *err);
bool kernel_run_each(KernelRun *trial, TestCases test_cases, TrialWork *work, void *context,
                     Error *err);

// The exam's standard checks.
bool kernel_run_check_standard(KernelRun *trial, Error *err);

// Shapes drawn for this kernel alone, among them one for each launch that is not yet tried.
bool kernel_run_check_drawn(KernelRun *trial, Error *err);

// The problem's `checks`.
bool kernel_run_check_listed(KernelRun *trial, Error *err);

// The workloads' shapes on other inputs than the timed ones, so that no kernel can lean on those.
bool kernel_run_check_timed(KernelRun *trial, Error *err);

typedef struct {
  RunResult run; // its time is the workload's
  double noise;
  bool reduced;
  // On a GPU:
  Sampling sampling;
  const char *doubt; // a warning about the conditions, or NULL
  double rival_us;   // or 0
} Timing;

// Times each of the problem's workloads, and checks what it times. `quick` leaves out the checks
// and the precision.
bool kernel_run_time_all(Timing **out, KernelRun *trial, bool quick, Error *err);

// The same for one.
bool kernel_run_time(Timing *out, KernelRun *trial, const Workload *workload, bool quick,
                     Error *err);

// The part of that which is for a GPU.
bool kernel_run_measure(Timing *out, KernelRun *trial, const Workload *workload, bool quick,
                        Error *err);

// The same sampling, of runs that `take` makes.
bool kernel_run_measure_by(Timing *out, KernelRun *trial, const Workload *workload,
                           bool (*take)(RunResult *out, void *context, Error *err), void *context,
                           Error *err);

// For a workload that has been sampled into `timing`: checks the sample's spots, and a smaller
// shape that takes the same launches. With no spot to check, it runs in full if it possibly can.
bool kernel_run_check_sampled(Timing *timing, KernelRun *trial, TestCase *test_case, Error *err);
