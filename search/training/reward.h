// reward.h: one number for a kernel, to train a model by. docs/agents.md says why it is this one.
#pragma once

#include "eval/evaluation.h"

// 0 for a rejected or an `unverified` kernel. An accepted one gets more than 0.1, and 1 at the
// speed of light.
double reward_of(const Evaluation *evaluation);
