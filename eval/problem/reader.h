// reader.h: reads problem.json's values, with errors that name the field and point at it.
#pragma once

#include "eval/problem/problem.h"

typedef struct {
  Arena *arena;
  Problem *problem;
  const cJSON *root;
  Scope axes;    // the names that a shape may use
  Scope numbers; // those and the scalars
  Scope taken;   // every name in use
  bool on_disk;  // a file that a fill names may be read from the problem's folder
  Error *err;
} Reader;

// "problem.json:3: inputs.x.dtype MESSAGE", with the line and a caret.
PRINTF(3) void reader_error(Reader *reader, const cJSON *node, const char *format, ...);
#define REFUSE(reader, ...) (reader_error(reader, __VA_ARGS__), false)

// `node` is an object with no fields but those in `known`, which ends with NULL.
bool reader_fields(Reader *reader, const cJSON *node, const char *const *known);
#define FIELDS(...) ((const char *const[]){__VA_ARGS__, NULL})

bool reader_require(const cJSON **out, Reader *reader, const cJSON *object, const char *key);

// `node` is absent, or an object or an array of at most `limit` items.
bool reader_object(Reader *reader, const cJSON *node, int limit);
bool reader_array(Reader *reader, const cJSON *node, int limit);

// These leave `*out` alone if `node` is NULL.
bool reader_text(const char **out, Reader *reader, const cJSON *node);
bool reader_size(int64_t *out, Reader *reader, const cJSON *node);
bool reader_amount(double *out, Reader *reader, const cJSON *node);
// A number, or a string that holds an expression over `scope`.
bool reader_expr(const Expr **out, Reader *reader, const cJSON *node, const Scope *scope);
bool reader_exprs(Exprs *out, Reader *reader, const cJSON *node, int limit);

// Takes a member's key as the name of an axis, a tensor or a scalar.
bool reader_claim(Reader *reader, const cJSON *member);

// The sections, each in a file of its own.
bool read_axes(Reader *reader, const cJSON *axes);
bool read_tensors(Reader *reader, const cJSON *inputs, const cJSON *outputs);
bool read_scalars(Reader *reader, const cJSON *scalars);
bool read_settings(Reader *reader, const cJSON *root);
bool read_overrides(Settings *out, Reader *reader, const cJSON *workload);
bool read_workloads(Reader *reader, const cJSON *workloads, const cJSON *checks);

// Fills in a problem whose name, folder and files are set.
bool problem_read(Problem *problem, Arena *arena, bool on_disk, Error *err);
