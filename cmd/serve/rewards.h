// rewards.h: `eval --serve`, which answers requests on stdin with verdicts and rewards.
#pragma once

#include "cmd/cli/invocation.h"

bool rewards_serve(Invocation *invocation, Error *err);
