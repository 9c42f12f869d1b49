// trajectory.h: a run's exchanges with its models, as examples to train on.
#pragma once

#include "search/journal/history.h"
#include "search/operators/prompt.h"

typedef enum {
  STEPS_ALL,      // every reply that was judged
  STEPS_IMPROVED, // those that did better than the kernel that they started from
  STEPS_PAIRS,    // a better and a worse reply that started from the same kernels
  STEPS_COUNT
} Steps;

// In that order, then NULL.
extern const char *const steps_names[];

// The example lasts for the call.
typedef bool ExampleSink(void *context, const cJSON *example, Error *err);

bool trajectory_examples(const History *history, const Templates *templates, Steps steps,
                         ExampleSink *sink, void *context, Error *err);
