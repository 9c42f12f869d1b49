// limits.h: how much the judge spends. docs/judge.md lists these figures too.
#pragma once

#include <math.h>

#include "base/error.h"

// On the simulator, in warp instructions, which do not depend on the host. No budget decides a
// verdict: each chooses between ways of checking.
enum {
  BUDGET_RACES = 4 * 1000 * 1000,             // a kernel's race checks on a shape that is not small
  BUDGET_TIMED_RACES = 400 * 1000 * 1000,     // those on a workload, if its launches may race
  BUDGET_SMALL_REFERENCE = 1000 * 1000,       // the reference on a small shape
  BUDGET_SMALL_REFERENCES = 12 * 1000 * 1000, // the reference on all the standard shapes
  BUDGET_SMALLEST_REFERENCES = 60 * 1000 * 1000, // the reference on the smallest shape's inputs
  BUDGET_OTHER_INPUTS = 40 * 1000 * 1000,        // both, on a workload's other input distributions
  BUDGET_MIXED_INPUT = 200 * 1000 * 1000,        // both, on a workload's input with special values
  BUDGET_ELEMENTS = 8 * 1000 * 1000, // each, on a few elements of a shape that is not run in full
  BUDGET_FAR_OFF = 4 * 1000 * 1000,  // the reference's extra runs for an element that is far off
  BUDGET_REFERENCE_A_SECOND = 400 * 1000, // of --verify-time: the reference on a whole workload
  BUDGET_BASELINE = 60 * 1000 * 1000,     // the baseline on a whole workload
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
