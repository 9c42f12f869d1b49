// model.h: from what launches did to how long a GPU would take.
#pragma once

#include "eval/device/sim/model/l2.h"
#include "eval/device/sim_ops.h"

enum { MODEL_RESOURCES = 12 };

// The steps of one run so far. Times are in microseconds.
typedef struct {
  Arena *arena;
  const ChipModel *chip;
  L2Cache l2;
  SimResult result; // its hot lines have times for shares
  double blame[MODEL_RESOURCES];
  double longest_us; // of the launches
  bool wants_timeline;
} TimeModel;

// With `wants_timeline`, the result has that of the longest launch.
TimeModel model_begin(Arena *arena, const ChipModel *chip, bool wants_timeline);

void model_add_step(TimeModel *model, const LaunchUsage *usage, bool is_last);

// Fills in the time, the counters, the bottleneck, the occupancy, the steps and the hot lines.
void model_finish(SimResult *out, Arena *arena, TimeModel *model);
