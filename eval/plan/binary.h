// binary.h: a compiled kernel file.
#pragma once

#include "base/str.h"

typedef enum {
  PARAM_POINTER,
  PARAM_SIGNED,
  PARAM_UNSIGNED,
  PARAM_BOOL,
  PARAM_FLOAT, // float or double
  PARAM_HALF,
  PARAM_BFLOAT16,
  PARAM_OTHER // a struct or a vector, which no directive can pass
} ParamKind;

typedef struct {
  ParamKind kind;
  size_t size;
  const char *spelling; // "const float*"
} Param;

// A __global__ function that some @launch names.
typedef struct {
  const char *name;   // "row_sums<256>"
  const char *symbol; // in the PTX and the cubin
  VEC(Param) params;
  // As ptxas reports them: for a thread, but shared_bytes, which is static and for a block.
  int registers, shared_bytes, stack_bytes, spill_bytes;
} Entry;

typedef struct {
  const char *name; // of the source file, for messages; the `.loc` lines count from its first line
  const char *ptx;
  Str cubin;
  VEC(Entry) entries; // in the order in which they were asked for
} Binary;
