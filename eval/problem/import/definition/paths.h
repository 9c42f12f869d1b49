// paths.h: where a definition's other files lie, in either project's layout.
#pragma once

#include "eval/problem/import/definition/spec.h"

#define DEFINITIONS_FOLDER "definitions"

const char *path_parent(Arena *arena, const char *path);

// The workloads' file, and a file that a workload names. NULL if there is none.
const char *definition_find_workloads(const BenchDefinition *definition);
const char *definition_find_blob(const BenchDefinition *definition, const char *path);
