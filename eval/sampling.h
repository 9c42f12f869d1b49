// sampling.h: from repeated measurements to one time, and what is reported of them.
#pragma once

#include "base/json.h"

enum { MAX_SAMPLES = 200 };

// A zeroed one is empty. The figures need at least one sample.
typedef struct {
  double sorted[MAX_SAMPLES];
  size_t count;
} Samples;

void samples_add(Samples *samples, double time);
double samples_median(const Samples *samples);

// Half the width of the median's 95% interval, over the median.
double samples_noise(const Samples *samples);

typedef struct {
  int line;
  double share; // 0 to 1
} HotLine;

typedef VEC(HotLine) HotLines;

typedef struct {
  int samples;   // that the time is the median of; 0 for a modelled one
  int disturbed; // of all that were taken, whether they were kept or not
  double fastest_us, slowest_us;
  double clock_mhz; // 0 if it is not known
  HotLines launches;
} Sampling;

// As the member `sampling` of `object`, if there were samples.
void sampling_to_json(cJSON *object, const Sampling *sampling);
Sampling sampling_from_json(Arena *arena, const cJSON *object);

// As the member `key` of `object`.
void hot_lines_to_json(cJSON *object, const char *key, HotLines lines);
HotLines hot_lines_from_json(Arena *arena, const cJSON *object, const char *key);
