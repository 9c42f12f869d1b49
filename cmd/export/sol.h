// sol.h: the target `sol`: a solution for SOL-ExecBench.
#pragma once

#include "cmd/export/export.h"

bool export_sol(Export *exported, Error *err);
