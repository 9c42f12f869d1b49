// definition.h: SOL-ExecBench's and FlashInfer-Bench's definitions, with their workloads.
// docs/definitions.md describes what becomes of them. Reading one needs no Python.
#pragma once

#include "eval/problem/import/format.h"

extern const ImportFormat definition_format;

// Whether it is FlashInfer-Bench's folder `definitions`, or one of the folders in that.
bool definition_is_collection(const char *path);
