// trajectories.h: `export --to trajectories`, which writes a run or a batch as training data.
#pragma once

#include "cmd/cli/invocation.h"

// `out` and `steps` are the options of those names, or NULL.
bool export_trajectories(Invocation *invocation, const char *out, const char *steps, Error *err);
