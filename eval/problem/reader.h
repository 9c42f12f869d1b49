// reader.h: reads a JSON file's values, with errors that name the field and point at it.
#pragma once

#include "base/json.h"
#include "eval/problem/expr.h"

typedef struct {
  Arena *arena;
  Source json;
  const cJSON *root;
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

// The readers below leave `*out` alone if `node` is NULL.
bool reader_text(const char **out, Reader *reader, const cJSON *node);
bool reader_size(int64_t *out, Reader *reader, const cJSON *node);
bool reader_amount(double *out, Reader *reader, const cJSON *node);
// A number, or a string that holds an expression over `scope`, whose names `what` describes.
bool reader_expr(const Expr **out, Reader *reader, const cJSON *node, const Scope *scope,
                 const char *what);
