// timeline.h: where a modelled time goes: to which launch, and within one, who waits for what.
#pragma once

#include "base/json.h"

// All the steps of one directive.
typedef struct {
  int line;
  double time_us;
  const char *bottleneck; // of the longest of them
  double longest_us;
} LaunchTime;

typedef VEC(LaunchTime) LaunchTimes;

void launch_times_add(LaunchTimes *times, Arena *arena, int line, double time_us,
                      const char *bottleneck);

// As the member `launches` of `object`, if there are any.
void launch_times_to_json(cJSON *object, LaunchTimes times);
LaunchTimes launch_times_from_json(Arena *arena, const cJSON *object);

// A warp runs, or waits for one of these.
typedef enum {
  SLICE_RUNNING,
  SLICE_MEMORY,
  SLICE_SHARED,
  SLICE_COPIES,
  SLICE_WGMMA,
  SLICE_BARRIER,
  SLICE_KINDS
} SliceKind;

typedef struct {
  SliceKind kind;
  int block, warp; // the first is a place on the SM, which blocks take in turn
  int line;        // that runs, or that is waited for
  int last_warp;   // to arrive at a barrier
  double start_us, end_us;
} Slice;

enum { TIMELINE_BLOCKS = 4, TIMELINE_WARPS = 32, TIMELINE_SLICES = 20000 };

// The start of a launch on one SM.
typedef struct {
  int line; // of the launch
  VEC(Slice) slices;
  uint32_t latest[TIMELINE_BLOCKS][TIMELINE_WARPS]; // each warp's slice, plus one
} WarpTimeline;

// Each warp's slices must come in order. Those past the limits are dropped.
void timeline_add(WarpTimeline *timeline, Arena *arena, Slice slice);
WarpTimeline *timeline_copy(Arena *arena, const WarpTimeline *timeline);

// As the member `timeline` of `object`, unless it is NULL.
void timeline_to_json(cJSON *object, const WarpTimeline *timeline);
WarpTimeline *timeline_from_json(Arena *arena, const cJSON *object);

// In Chrome's trace format, which Perfetto opens. `source` is the kernel's text.
cJSON *timeline_to_trace(Arena *arena, const WarpTimeline *timeline, const char *source);
