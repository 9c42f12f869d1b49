// writer.h: what write_json.c and write_workloads.c share.
#pragma once

#include "eval/problem/import/definition/parts.h"

// Both projects' rtol and atol, where a workload gives none.
#define THEIR_TOLERANCE 1e-2

typedef struct {
  const Definition *definition;
  Arena *arena;
  cJSON *root;
  ProblemFiles *out;
  size_t data_bytes;
  bool listed_only;
  Tolerance loosest; // NaN if no workload gives one
} Writer;

// Of a `var` or a `const` axis; -1 for any other.
int64_t line_axis(const Line *line, const Dimension *axis);

// NaN if it gives none.
Tolerance line_tolerance(const Line *line);

bool argument_is_float_output(const Argument *argument);

// The object `key` of `owner`, which it makes if need be.
cJSON *writer_section(cJSON *owner, const char *key);

void writer_add_parsed(Writer *w, cJSON *owner, const char *key, const char *json);
void writer_add_tolerance(cJSON *owner, const char *key, Tolerance tolerance);
void writer_add_scalar(Writer *w, cJSON *owner, const Line *line, const Argument *argument);
bool writer_add_workloads(Writer *w);
