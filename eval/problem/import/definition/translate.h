// translate.h: Python's arithmetic as kernelite's expressions.
#pragma once

#include "eval/problem/import/definition/spec.h"

// Python's expression as one of ours, or NULL if it has what ours lack.
const char *definition_translate(const BenchDefinition *definition, const char *python);
