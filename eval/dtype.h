// dtype.h: the names of the dtypes, and conversions of whole arrays.
#pragma once

#include "base/str.h"
#include "eval/numerics/element.h"

// A dtype's ElementFormat, with its names.
typedef struct {
  size_t size;
  int fraction_bits;      // 0 for an integer
  double lowest, highest; // finite
  double step;            // a float's smallest subnormal
  double rtol;            // the default tolerance
  const char *name;       // as in problem.json
  const char *c_type;     // as in a kernel
  const char *aliases;    // separated by spaces
} DtypeInfo;

const DtypeInfo *dtype_info(Dtype dtype);
bool dtype_is_float(Dtype dtype);

// What PyTorch calls it, without `torch.`.
const char *dtype_torch_name(Dtype dtype);

// Also takes the usual aliases: `fp32`, `float`, `torch.float32`, `bf16`, …
bool dtype_parse(Dtype *out, Str name);

// " (did you mean …?)", or else a list of the names.
const char *dtype_hint(Arena *arena, Str name);

// element_decode and element_encode for many elements.
void dtype_decode(double *out, Dtype dtype, const void *elements, size_t count);
void dtype_encode(void *out, Dtype dtype, const double *values, size_t count);
