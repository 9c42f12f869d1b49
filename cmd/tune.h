// tune.h: what `tune` shares with the server for agents.
#pragma once

#include "search/operators/tune_session.h"

// The best kernel's `eval` object, with more fields. It lists the fastest `most_trials`.
void tune_to_json(cJSON *object, Arena *arena, TuneResult *result, size_t most_trials);
