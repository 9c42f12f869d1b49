// model.h: from what launches did to how long a GPU would take.
#pragma once

#include "eval/device/sim/model/l2.h"
#include "eval/device/sim_ops.h"

enum { MODEL_RESOURCES = 12 };

// What a run has changed of a tensor: the bytes that must pass through DRAM for that, and where.
typedef struct {
  double bytes, low, high;
} BufferChange;

// The steps of one run so far. Times are in microseconds.
typedef struct {
  Arena *arena;
  const ChipModel *chip;
  L2Cache l2;
  SimResult result; // its hot lines have times for shares
  double blame[MODEL_RESOURCES];
  double longest_us; // of the launches
  bool wants_timeline;
  VEC(BufferChange) changes; // by their buffers' ids
} TimeModel;

// With `wants_timeline`, the result has that of the longest launch.
TimeModel model_begin(Arena *arena, const ChipModel *chip, bool wants_timeline);

void model_add_step(TimeModel *model, const LaunchUsage *usage);

// `input_bytes` is of the distinct sectors that the run has read of its inputs, or 0 if not known.
void model_add_last_step(TimeModel *model, const LaunchUsage *usage, double input_bytes);

// Fills in the time, the counters, the bottleneck, the occupancy, the steps and the hot lines.
void model_finish(SimResult *out, Arena *arena, TimeModel *model);
