// mcp.h: the commands, as tools for an agent. Their context is a ProblemLoader.
#pragma once

#include "cmd/serve/mcp.h"

extern const Tool mcp_tools[];
