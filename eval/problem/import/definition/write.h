// write.h: a definition as a problem's files.
#pragma once

#include "eval/problem/import/definition/spec.h"

bool definition_write(ProblemFiles *out, const BenchDefinition *definition);
