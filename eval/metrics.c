#include "eval/metrics.h"

#include <math.h>

enum { NOTABLE_STALL_PERCENT = 5, BUSY_PERCENT = 50 };

#define DESCRIBE_METRIC(name, label) {#name, label},
static const struct {
  const char *name, *label;
} metric_names[METRIC_COUNT] = {METRICS(DESCRIBE_METRIC)};

const char *metric_name(Metric metric) {
  return metric_names[metric].name;
}

Texts metrics_lines(Arena *arena, const Metrics *metrics) {
  Texts lines = {0};
  for (Metric metric = 0; metrics->measured && metric < METRIC_COUNT; metric++) {
    const char *name = metric_names[metric].name, *label = metric_names[metric].label;
    double value = metrics->values[metric];
    if (isnan(value) || (text_starts_with(name, "stall") && value < NOTABLE_STALL_PERCENT))
      continue;
    int decimals = text_ends_with(name, "per_request");
    const char *unit = text_ends_with(name, "percent") ? "%" : "";
    PUSH(arena, lines, text_format(arena, "%s: %.*f%s", label, decimals, value, unit));
  }
  return lines;
}

const char *metrics_bottleneck(const Metrics *metrics) {
  // Shared memory is a part of the L1, so it comes first and wins a tie.
  static const struct {
    Metric metric;
    const char *name;
  } units[] = {{METRIC_dram_percent, "dram"},     {METRIC_l2_percent, "l2"},
               {METRIC_shared_percent, "shared"}, {METRIC_l1_percent, "l1"},
               {METRIC_tensor_percent, "tensor"}, {METRIC_issue_percent, "issue"}};
  const char *busiest = "latency";
  double most = BUSY_PERCENT;
  for (size_t i = 0; i < COUNT(units); i++) {
    if (!(metrics->values[units[i].metric] > most)) continue;
    most = metrics->values[units[i].metric];
    busiest = units[i].name;
  }
  return busiest;
}

void metrics_to_json(cJSON *object, const Metrics *metrics) {
  if (!metrics->measured) return;
  cJSON *values = cJSON_AddObjectToObject(object, "profile");
  cJSON_AddNumberToObject(values, "line", metrics->line);
  for (Metric metric = 0; metric < METRIC_COUNT; metric++)
    cJSON_AddNumberToObject(values, metric_names[metric].name, metrics->values[metric]);
}

Metrics metrics_from_json(const cJSON *object) {
  const cJSON *values = json_get(object, "profile");
  Metrics metrics = {.measured = cJSON_IsObject(values),
                     .line = (int)(json_integer(values, "line", 0) & INT32_MAX)};
  for (Metric metric = 0; metrics.measured && metric < METRIC_COUNT; metric++)
    metrics.values[metric] = json_number(values, metric_names[metric].name, NAN);
  return metrics;
}
