// trace.h: when each kernel started and ended on the GPU, from CUPTI's activity records.
#pragma once

#include <cupti_activity.h>
#include <cupti_version.h>

#include "base/arena.h"
#include "eval/device/cuda/library.h"

#define TRACE_FUNCTIONS(X)                                                                         \
  X(cuptiGetVersion)                                                                               \
  X(cuptiGetResultString)                                                                          \
  X(cuptiActivityRegisterCallbacks)                                                                \
  X(cuptiActivityEnable)                                                                           \
  X(cuptiActivityDisable)                                                                          \
  X(cuptiActivityFlushAll)                                                                         \
  X(cuptiActivityGetNextRecord)                                                                    \
  X(cuptiActivityGetNumDroppedRecords)

typedef struct {
  TRACE_FUNCTIONS(LIBRARY_FIELD)
} TraceApi;

typedef struct {
  TraceApi api;
  void *library;
  bool enabled;
} Trace;

typedef struct {
  uint64_t start, end; // in nanoseconds
  size_t step;         // whose kernel it is, which steps_time fills in
  bool is_copy;        // its name is like that of the driver's kernel for a memset or a memcpy
} Span;

typedef struct {
  VEC(Span) spans;  // the earliest first
  const char *flaw; // why they are no measurement, or NULL
} Timeline;

double span_us(Span span);

// From the first start to the last end, of a timeline with spans and no flaw.
double timeline_us(const Timeline *timeline);

#define TRACE_ANY_NUMBER SIZE_MAX

// Loads CUPTI and starts to record. `driver_version` is as in Driver.
bool trace_open(Trace *out, const char *path, int driver_version, Error *err);

bool trace_enable(Trace *trace, bool enable, Error *err);

// Takes the kernels that ran since the last call, which must have ended and be `expected` in
// number, or with `allows_copies` more by some that are copies.
bool trace_take(Timeline *out, Arena *arena, Trace *trace, size_t expected, bool allows_copies,
                Error *err);

// Forgets them instead.
bool trace_discard(Trace *trace, Error *err);

// False, with an error that names the call, unless `result` is success.
bool trace_check(const Trace *trace, CUptiResult result, const char *call, Error *err);
