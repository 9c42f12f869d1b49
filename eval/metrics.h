// metrics.h: what a GPU's hardware counters say of a run's longest launch.
#pragma once

#include "base/json.h"

// Each is a field of `profile` in the JSON, with its label for people. A percentage is of the
// unit's peak; for a stall, it is of the time that warps were resident.
#define METRICS(X)                                                                                 \
  X(dram_percent, "DRAM throughput")                                                               \
  X(l2_percent, "L2 throughput")                                                                   \
  X(l1_percent, "L1 throughput")                                                                   \
  X(shared_percent, "shared memory throughput")                                                    \
  X(issue_percent, "issue slots used")                                                             \
  X(tensor_percent, "tensor pipe used")                                                            \
  X(occupancy_percent, "achieved occupancy")                                                       \
  X(load_sectors_per_request, "sectors for each global load")                                      \
  X(store_sectors_per_request, "sectors for each global store")                                    \
  X(bank_conflicts, "shared bank conflicts")                                                       \
  X(stall_global_percent, "stalled on global loads")                                               \
  X(stall_shared_percent, "stalled on shared loads and special functions")                         \
  X(stall_barrier_percent, "stalled at barriers")                                                  \
  X(stall_fence_percent, "stalled at fences")                                                      \
  X(stall_global_queue_percent, "stalled on the queue to global memory")                           \
  X(stall_shared_queue_percent, "stalled on the queue to shared memory")                           \
  X(stall_math_percent, "stalled on a busy arithmetic pipe")                                       \
  X(stall_dependency_percent, "stalled on the instruction before")                                 \
  X(stall_fetch_percent, "stalled fetching instructions")

#define DECLARE_METRIC(name, label) METRIC_##name,
typedef enum { METRICS(DECLARE_METRIC) METRIC_COUNT } Metric;
#undef DECLARE_METRIC

typedef struct {
  bool measured;               // otherwise there are no values
  int line;                    // of the launch's directive
  double values[METRIC_COUNT]; // NaN where this GPU has no such counter
} Metrics;

// As in the JSON.
const char *metric_name(Metric metric);

// A line for each value, such as "DRAM throughput: 87%", but none for stalls under 5%.
Texts metrics_lines(Arena *arena, const Metrics *metrics);

// The unit that is nearest to its peak, named as in SimResult; "latency" if none is half busy.
const char *metrics_bottleneck(const Metrics *metrics);

// As the member `profile` of `object`, if it was measured.
void metrics_to_json(cJSON *object, const Metrics *metrics);
Metrics metrics_from_json(const cJSON *object);
