// parts.h: a definition as it is read, and the steps that make a problem of it.
#pragma once

#include "eval/problem/import/format.h"
#include "eval/problem/reader.h"

enum { MAX_DEFINITION_BYTES = MIB, MAX_LINES = 4096 };

typedef struct {
  const cJSON *node;   // its key is the definition's name for it
  const char *name;    // ours, which differs where that one is reserved or taken
  const char *formula; // if it is neither `const` nor a free `var`
  bool is_var;
} Dimension;

// Where an input's values come from.
typedef enum { FROM_RANDOM, FROM_SCALAR, FROM_SAFETENSORS, FROM_CUSTOM, FROM_COUNT } From;

typedef struct {
  const cJSON *node;
  const char *name;
  Dtype dtype;
  bool is_output;
  bool is_number;        // the reference takes or gives a Python number
  bool from[FROM_COUNT]; // in some workload
} Argument;

// A line of the workloads' file.
typedef struct {
  Reader reader;
  const cJSON *workload;
} Line;

typedef struct {
  Arena *arena;
  const char *path; // of its file
  Reader reader;
  bool is_sol; // otherwise it is FlashInfer-Bench's
  VEC(Dimension) axes;
  VEC(Argument) arguments; // the inputs, then the outputs
  Texts constraints;       // as our expressions
  Texts promises;          // those about the inputs' values, as they were written
  VEC(Line) lines;
  Texts names; // all of ours
} Definition;

// NOLINTBEGIN(bugprone-macro-parentheses): it declares `item`
#define EACH(item, vec)                                                                            \
  for (__typeof__(*(vec).items) *item = (vec).items; item && item < (vec).items + (vec).count;     \
       item++)
// NOLINTEND(bugprone-macro-parentheses)

// Parses a file, or a line of one, for REFUSE.
bool definition_open(Reader *out, Arena *arena, Source source, Error *err);

// The steps, in order.
bool definition_read(Definition *definition);
bool definition_read_workloads(Definition *definition);
bool definition_write_json(ProblemFiles *out, const Definition *definition);
void definition_write_python(ProblemFiles *out, const Definition *definition);

// By the definition's name for it; or NULL.
Dimension *definition_axis(const Definition *definition, Str name);

// Python's expression as one of ours, or NULL if it has what ours lack.
const char *definition_translate(const Definition *definition, const char *python);

// Whether the problem has it among its scalars; any other number is a tensor of one element.
bool argument_is_scalar(const Argument *argument);

// What SOL-ExecBench draws for a random input, going by its name. Each is NULL if there is none.
typedef struct {
  const char *fill;    // as JSON
  const char *shaping; // a function of glue/shapings.py.in to apply after it
} Convention;

Convention definition_convention(const Definition *definition, const Argument *argument);

// The workloads' file, and a file that a workload names. NULL if there is none.
const char *definition_find_workloads(const Definition *definition);
const char *definition_find_blob(const Definition *definition, const char *path);

// Where the workload says that input comes from. One that it leaves out is random.
const cJSON *line_input(const Line *line, const Argument *argument);
From line_from(const Line *line, const Argument *argument);

// An entry of a tensor's shape, in our names.
const char *definition_size(const Definition *definition, const cJSON *entry);
