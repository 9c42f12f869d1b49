// gpu_ops.h: what only a real GPU can do: measure, profile, and compare tensors in its own memory.
#pragma once

#include "eval/device/device.h"
#include "eval/metrics.h"
#include "eval/numerics/tolerance_rule.h"

typedef enum {
  CACHE_COLD, // the L2 is flushed before a timed run
  CACHE_WARM, // a timed run finds its tensors in the L2, as far as they fit
} CacheState;

// One measurement of a run.
typedef struct {
  Finding finding;
  double time_us;       // from the first step's start to the last one's end
  HotLines launches;    // each directive's share of the time in which kernels ran, in their order
  double library_share; // of that time too
  double clock_mhz;     // of the SMs; 0 if it is not known
  const char *disturbance; // why the time may be too long, or NULL
} GpuTiming;

typedef struct {
  GpuTiming timing;
  Metrics metrics;        // of the longest launch
  const char *no_metrics; // why there are none, or NULL
} GpuProfile;

// One dense tensor, for the rule of eval/numerics/tolerance_rule.h.
typedef struct {
  Dtype dtype;
  Allocation *got, *want;
  Allocation *before, *spread; // each may be NULL; the second holds doubles
  ToleranceTerms terms;
} Comparison;

typedef enum {
  AGREEMENT_WITHIN,     // every element is within the tolerance
  AGREEMENT_OUTSIDE,    // some element is not, as the tolerance stands
  AGREEMENT_NOT_FINITE, // some error is not finite, so no wider tolerance would accept it
} Agreement;

typedef struct GpuOps {
  // Runs every step once, as one CUDA graph, with the checks of DeviceOps' `run`.
  bool (*time)(GpuTiming *out, Arena *arena, Device *device, const RunRequest *request,
               CacheState cache, Error *err);

  // Times a run, then repeats it for the hardware counters, which leaves the outputs incomplete.
  bool (*profile)(GpuProfile *out, Arena *arena, Device *device, const RunRequest *request,
                  CacheState cache, Error *err);

  // These four keep large tensors off the host.
  bool (*copy)(Device *device, Allocation *to, Allocation *from, Error *err);
  bool (*compare)(Agreement *out, Device *device, const Comparison *comparison, Error *err);
  // Counts the magnitudes of `want − before`.
  bool (*summarize)(Magnitudes *out, Device *device, const Comparison *tensor, Error *err);
  // Raises each of the tensor's spreads to how far the other's `want − before` is from its own.
  bool (*widen)(Device *device, const Comparison *tensor, const Comparison *other, Error *err);

  // Keeps other users off the GPU while `work` has another process use it. `conditions`, which may
  // be NULL, gets the clock and the disturbance.
  bool (*lend)(GpuTiming *conditions, Device *device, bool (*work)(void *context, Error *err),
               void *context, Error *err);
} GpuOps;
