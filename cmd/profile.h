// profile.h: what `profile` shares with the server for agents.
#pragma once

#include "eval/problem/problem.h"

// The `eval` object, with a roofline in each workload.
bool profile_to_json(cJSON *object, const Problem *problem, const Evaluation *evaluation,
                     const Chip *chip, Error *err);
