// trajectories.h: `export --to trajectories`, which writes a run or a batch as training data.
#pragma once

#include "cmd/cli/invocation.h"

bool export_trajectories(Invocation *invocation, Error *err);
