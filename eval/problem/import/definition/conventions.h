// conventions.h: the values that SOL-ExecBench draws for an input of a certain name.
#pragma once

#include "eval/problem/import/definition/spec.h"

// What SOL-ExecBench draws for a random input, going by its name. Each is NULL if there is none.
typedef struct {
  const char *fill;    // as JSON
  const char *shaping; // a function of glue/shapings.py.in to apply after it
} InputConvention;

InputConvention definition_convention(const BenchDefinition *definition,
                                      const BenchArgument *argument);
