#include "eval/timeline.h"

#include <math.h>

void launch_times_add(LaunchTimes *times, Arena *arena, int line, double time_us,
                      const char *bottleneck) {
  size_t i = 0;
  while (i < times->count && times->items[i].line != line) i++;
  if (i == times->count) PUSH(arena, *times, (LaunchTime){line, .bottleneck = bottleneck});
  LaunchTime *time = &times->items[i];
  time->time_us += time_us;
  if (time_us > time->longest_us) time->longest_us = time_us, time->bottleneck = bottleneck;
}

void launch_times_to_json(cJSON *object, LaunchTimes times) {
  cJSON *list = times.count ? cJSON_AddArrayToObject(object, "launches") : NULL;
  for (size_t i = 0; i < times.count; i++) {
    cJSON *item = json_append_object(list);
    cJSON_AddNumberToObject(item, "line", times.items[i].line);
    cJSON_AddNumberToObject(item, "modelled_us", times.items[i].time_us);
    cJSON_AddStringToObject(item, "bottleneck", times.items[i].bottleneck);
  }
}

static int clamped(double number, int highest) {
  return (int)fmin(fmax(number, 0), highest);
}

LaunchTimes launch_times_from_json(Arena *arena, const cJSON *object) {
  LaunchTimes times = {0};
  const cJSON *item, *list = json_get(object, "launches");
  cJSON_ArrayForEach (item, list)
    PUSH(arena, times,
         (LaunchTime){clamped(json_number(item, "line", 0), INT32_MAX),
                      json_number(item, "modelled_us", 0),
                      text_copy(arena, json_string(item, "bottleneck", "")), 0});
  return times;
}

void timeline_add(WarpTimeline *timeline, Arena *arena, Slice slice) {
  if (slice.block >= TIMELINE_BLOCKS || !(slice.end_us > slice.start_us) ||
      timeline->slices.count == TIMELINE_SLICES)
    return;
  uint32_t *latest = &timeline->latest[slice.block][slice.warp];
  Slice *last = *latest ? &timeline->slices.items[*latest - 1] : NULL;
  if (last && last->kind == slice.kind && last->line == slice.line &&
      last->last_warp == slice.last_warp && last->end_us == slice.start_us) {
    last->end_us = slice.end_us;
    return;
  }
  PUSH(arena, timeline->slices, slice);
  *latest = timeline->slices.count;
}

WarpTimeline *timeline_copy(Arena *arena, const WarpTimeline *timeline) {
  WarpTimeline *copy = NEW(arena, WarpTimeline, 1);
  copy->line = timeline->line;
  for (size_t i = 0; i < timeline->slices.count; i++)
    PUSH(arena, copy->slices, timeline->slices.items[i]);
  return copy;
}

enum { SLICE_FIELDS = 7 };

// Between processes a slice is an array of its fields, with its times in whole picoseconds.
void timeline_to_json(cJSON *object, const WarpTimeline *timeline) {
  if (!timeline) return;
  cJSON *json = cJSON_AddObjectToObject(object, "timeline");
  cJSON_AddNumberToObject(json, "line", timeline->line);
  cJSON *list = cJSON_AddArrayToObject(json, "slices");
  for (size_t i = 0; i < timeline->slices.count; i++) {
    Slice slice = timeline->slices.items[i];
    const double fields[SLICE_FIELDS] = {slice.kind,
                                         slice.block,
                                         slice.warp,
                                         slice.line,
                                         slice.last_warp,
                                         round(slice.start_us * 1e6),
                                         round(slice.end_us * 1e6)};
    cJSON_AddItemToArray(list, cJSON_CreateDoubleArray(fields, SLICE_FIELDS));
  }
}

WarpTimeline *timeline_from_json(Arena *arena, const cJSON *object) {
  const cJSON *item, *json = json_get(object, "timeline"), *list = json_get(json, "slices");
  if (!cJSON_IsArray(list)) return NULL;
  WarpTimeline *timeline = NEW(arena, WarpTimeline, 1);
  timeline->line = clamped(json_number(json, "line", 0), INT32_MAX);
  cJSON_ArrayForEach (item, list) {
    double fields[SLICE_FIELDS];
    for (int i = 0; i < SLICE_FIELDS; i++)
      fields[i] = fmin(fmax(cJSON_GetNumberValue(cJSON_GetArrayItem(item, i)), 0), 1e15);
    if (timeline->slices.count < TIMELINE_SLICES)
      PUSH(arena, timeline->slices,
           (Slice){clamped(fields[0], SLICE_KINDS - 1), clamped(fields[1], TIMELINE_BLOCKS - 1),
                   clamped(fields[2], TIMELINE_WARPS - 1), clamped(fields[3], INT32_MAX),
                   clamped(fields[4], TIMELINE_WARPS - 1), fields[5] / 1e6, fields[6] / 1e6});
  }
  return timeline;
}

static cJSON *add_event(cJSON *events, const char *phase, const char *name, const Slice *slice) {
  cJSON *event = json_append_object(events);
  cJSON_AddStringToObject(event, "ph", phase);
  cJSON_AddStringToObject(event, "name", name);
  cJSON_AddNumberToObject(event, "pid", slice->block + 1);
  cJSON_AddNumberToObject(event, "tid", (slice->block + 1) * 100 + slice->warp);
  return event;
}

static void name_track(cJSON *events, const char *kind, const char *name, const Slice *slice) {
  cJSON *args = cJSON_AddObjectToObject(add_event(events, "M", kind, slice), "args");
  cJSON_AddStringToObject(args, "name", name);
}

static void add_slice(cJSON *events, Arena *arena, const Slice *slice, Texts lines) {
  static const char *const kinds[SLICE_KINDS] = {"runs",
                                                 "waits for memory",
                                                 "waits for shared memory or a shuffle",
                                                 "waits for its copies",
                                                 "waits for wgmma",
                                                 "waits at a barrier"};
  // Whole nanoseconds keep a slice from overlapping the next once a viewer has rounded them.
  double start = round(slice->start_us * 1e3), end = round(slice->end_us * 1e3);
  if (end == start) return;
  cJSON *event = add_event(
      events, "X", text_format(arena, "%s, line %d", kinds[slice->kind], slice->line), slice);
  cJSON_AddStringToObject(event, "cat", kinds[slice->kind]);
  cJSON_AddNumberToObject(event, "ts", start / 1e3);
  cJSON_AddNumberToObject(event, "dur", (end - start) / 1e3);
  cJSON *args = cJSON_AddObjectToObject(event, "args");
  if (slice->line > 0 && (size_t)slice->line <= lines.count)
    cJSON_AddStringToObject(args, "source", lines.items[slice->line - 1]);
  if (slice->kind == SLICE_BARRIER) cJSON_AddNumberToObject(args, "last_warp", slice->last_warp);
}

cJSON *timeline_to_trace(Arena *arena, const WarpTimeline *timeline, const char *source) {
  enum { QUOTED_BYTES = 200 };
  Texts lines = {0};
  for (Str line, rest = str_of(source); str_split(&line, &rest, '\n');)
    PUSH(arena, lines, line.size <= QUOTED_BYTES ? str_copy(arena, str_trim(line)) : "");
  cJSON *trace = json_new_object(arena), *events = cJSON_AddArrayToObject(trace, "traceEvents");
  cJSON_AddStringToObject(trace, "displayTimeUnit", "ns");
  uint32_t named[TIMELINE_BLOCKS] = {0};
  for (size_t i = 0; i < timeline->slices.count; i++) {
    const Slice *slice = &timeline->slices.items[i];
    if (!named[slice->block])
      name_track(events, "process_name",
                 text_format(arena, "modelled: launch of line %d, resident block %d",
                             timeline->line, slice->block),
                 slice);
    if (!(named[slice->block] >> slice->warp & 1))
      name_track(events, "thread_name", text_format(arena, "warp %d", slice->warp), slice);
    named[slice->block] |= 1U << slice->warp;
    add_slice(events, arena, slice, lines);
  }
  return trace;
}
