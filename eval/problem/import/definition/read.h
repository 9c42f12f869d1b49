// read.h: reads a definition's file and its workloads. Like the projects that define the format, it
// passes over fields that it does not know.
#pragma once

#include "eval/problem/import/definition/spec.h"

// Fills in a definition whose `arena` and `path` are set.
bool definition_read(BenchDefinition *definition, Source source, Error *err);
