// rewards.h: `eval --serve`, which answers requests on stdin with verdicts and rewards.
#pragma once

#include "cmd/cli/invocation.h"

// Requests may name files in `allowed_paths`, as path_scope.h has it.
bool rewards_serve(Invocation *invocation, Texts allowed_paths, Error *err);
