// summary.h: where a run stands, as `optimize` ends with it and `show` begins with it.
#pragma once

#include "cmd/cli/invocation.h"
#include "search/journal/history.h"

// To the invocation's stdout: in words, or with --json as the object of `show`.
bool summary_print(Invocation *invocation, const History *history, Error *err);
