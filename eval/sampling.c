#include "eval/sampling.h"

#include <math.h>

void samples_add(Samples *samples, double time) {
  size_t at = samples->count++;
  for (; at && samples->sorted[at - 1] > time; at--) samples->sorted[at] = samples->sorted[at - 1];
  samples->sorted[at] = time;
}

double samples_median(const Samples *samples) {
  return (samples->sorted[(samples->count - 1) / 2] + samples->sorted[samples->count / 2]) / 2;
}

// From the order statistics, so the times may have any distribution.
double samples_noise(const Samples *samples) {
  double n = (double)samples->count;
  size_t low = (size_t)fmax(floor(n / 2 - 0.98 * sqrt(n)), 0);
  double width = samples->sorted[samples->count - 1 - low] - samples->sorted[low];
  return width / 2 / samples_median(samples);
}

static int read_count(const cJSON *object, const char *key) {
  return (int)fmin(fmax(json_number(object, key, 0), 0), INT32_MAX);
}

void hot_lines_to_json(cJSON *object, const char *key, HotLines lines) {
  cJSON *list = cJSON_AddArrayToObject(object, key);
  EACH (line, lines) {
    cJSON *item = json_append_object(list);
    cJSON_AddNumberToObject(item, "line", line->line);
    cJSON_AddNumberToObject(item, "share", line->share);
  }
}

HotLines hot_lines_from_json(Arena *arena, const cJSON *object, const char *key) {
  HotLines lines = {0};
  JSON_EACH (item, json_get(object, key))
    PUSH(arena, lines, (HotLine){read_count(item, "line"), json_number(item, "share", 0)});
  return lines;
}

void sampling_to_json(cJSON *object, const Sampling *sampling) {
  if (!sampling->samples) return;
  cJSON *json = cJSON_AddObjectToObject(object, "sampling");
  cJSON_AddNumberToObject(json, "samples", sampling->samples);
  cJSON_AddNumberToObject(json, "disturbed", sampling->disturbed);
  cJSON_AddNumberToObject(json, "fastest_us", sampling->fastest_us);
  cJSON_AddNumberToObject(json, "slowest_us", sampling->slowest_us);
  cJSON_AddNumberToObject(json, "clock_mhz", sampling->clock_mhz > 0 ? sampling->clock_mhz : NAN);
  hot_lines_to_json(json, "launches", sampling->launches);
}

Sampling sampling_from_json(Arena *arena, const cJSON *object) {
  const cJSON *json = json_get(object, "sampling");
  return (Sampling){
      read_count(json, "samples"),        read_count(json, "disturbed"),
      json_number(json, "fastest_us", 0), json_number(json, "slowest_us", 0),
      json_number(json, "clock_mhz", 0),  hot_lines_from_json(arena, json, "launches")};
}
