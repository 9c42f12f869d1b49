// fields.h: the fields of a request. A field that is null counts as left out.
#pragma once

#include "cmd/serve/lines.h"
#include "cmd/serve/path_scope.h"

// What messages call a kernel that is in no file.
#define UNNAMED_KERNEL "kernel.cu"

// Checks an object, which may be NULL, against the part of JSON Schema that requests use:
// `required`, and `properties` with a `type`, `enum`, `minimum` and `maximum`. It allows no others.
bool fields_check(Arena *arena, const cJSON *object, const cJSON *schema, Error *err);

// NULL if it is left out.
const cJSON *fields_get(const cJSON *object, const char *key);

// The one of `keys`, which end with NULL, that the object has.
const char *fields_choose(Arena *arena, const cJSON *object, const char *const *keys, Error *err);

// The kernel of `source`, or of the file at `path`, in the arena.
bool fields_kernel(Source *out, Arena *arena, const cJSON *object, const PathScope *scope,
                   const Problem *problem, Error *err);

// A value of the line as JSON, to be sent back. A number keeps every digit.
const char *fields_echo(Arena *arena, const JsonLine *line, const cJSON *value);
