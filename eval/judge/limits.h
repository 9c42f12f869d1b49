// limits.h: how much the judge spends. docs/judge.md lists these figures too.
#pragma once

#include <math.h>

#include "base/error.h"

// On the simulator, in warp instructions, which do not depend on the host. No budget decides a
// verdict: each chooses between ways of checking.
enum {
  MILLION = 1000 * 1000,
  // The race checks of a kernel, on a shape that is not small and on a workload.
  BUDGET_RACES = 4 * MILLION,
  BUDGET_TIMED_RACES = 400 * MILLION,
  // The reference, on one small shape, on all standard shapes, and on the smallest shape's inputs.
  BUDGET_SMALL_REFERENCE = MILLION,
  BUDGET_SMALL_REFERENCES = 12 * MILLION,
  BUDGET_SMALLEST_REFERENCES = 60 * MILLION,
  // The kernel and the reference together, on a workload's other distributions and special values.
  BUDGET_OTHER_INPUTS = 40 * MILLION,
  BUDGET_MIXED_INPUT = 200 * MILLION,
  // The kernel or the reference, on a few elements of a shape that is not run in full.
  BUDGET_ELEMENTS = 8 * MILLION,
  // The reference's extra runs for an element that is far off.
  BUDGET_FAR_OFF = 4 * MILLION,
  // The reference on a whole workload, for each second of --verify-time.
  BUDGET_REFERENCE_A_SECOND = 400 * 1000,
  // The baseline on a whole workload.
  BUDGET_BASELINE = 60 * MILLION,
};

// The tensors of a small shape take at most this much.
#define SMALL_BYTES (4.0 * MIB)
// Larger tensors than this are held only once at a time, and their test cases run one by one.
#define LARGE_BYTES 128e6

// On a GPU, for one run.
#define SECONDS_FOR_CHECK 3.0
#define SECONDS_FOR_WORKLOAD 15.0
#define SECONDS_FOR_PROBLEM 120.0

// CPU time for one call of a .py file on a small shape. A large one gets more.
#define SECONDS_FOR_SCRIPT 10.0
#define SECONDS_FOR_SCRIPT_ON_GPU 30.0
#define SECONDS_FOR_TORCH_COMPILE 300.0

// What the current job may spend on the simulator.
typedef struct {
  int cores;
  double memory_bytes;      // for tensors
  double verify_seconds;    // as in the Job
  double seconds, deadline; // of the current stage of the job; the second is by clock_now
  // If not NULL, any thread may call this, at any rate. `done` is from 0 to 1.
  void (*progress)(void *context, const char *step, double done);
  void *context;
} JobLimits;

static const JobLimits NO_LIMITS = {1, INFINITY, INFINITY, INFINITY, INFINITY, NULL, NULL};

static inline void limits_report(const JobLimits *limits, const char *step, double done) {
  if (limits->progress) limits->progress(limits->context, step, done);
}

// For work that passes the job's limits. A kernel that needs such work is `unverified`.
#define FAIL_PAST_LIMIT(err, ...)                                                                  \
  (error_set(err, ERROR_INPUT, __VA_ARGS__), (err)->past_limit = true, false)

// `what` is the work, as in "fast.cu at n = 4096".
#define FAIL_OUT_OF_TIME(err, limits, what)                                                        \
  FAIL_PAST_LIMIT(err,                                                                             \
                  "%s takes more than %g s on the simulator; raise --verify-time, or use a GPU",   \
                  what, (limits)->seconds)
#define FAIL_OUT_OF_MEMORY(err, limits, what, bytes)                                               \
  FAIL_PAST_LIMIT(err,                                                                             \
                  "%s needs %.3g GB on the simulator, and this job has %.3g GB; use a GPU, fewer " \
                  "--runners, or a machine with more memory",                                      \
                  what, (bytes) / 1e9, (limits)->memory_bytes / 1e9)
