// array.h: where a tensor's elements lie, and tensors as NumPy's and safetensors' files hold them.
#pragma once

#include "base/error.h"
#include "eval/dtype.h"
#include "eval/problem/layout.h"

// "[3, 17]"
const char *layout_format(Arena *arena, const int64_t *values, size_t rank);

typedef struct {
  Dtype dtype;
  Layout layout;
  const char *data;
} Array;

// Elements `first` to `first + count - 1`, in row-major order.
void array_decode(double *out, const Array *array, uint64_t first, size_t count);

// The elements of `from`, in row-major order, under another dtype and layout.
Array array_convert(Arena *arena, const Array *from, Dtype dtype, const Layout *layout);

// Fails, naming an element, if converting the array would overflow or change a value of an integer
// dtype. Rounding to a float is no failure.
bool array_fits_dtype(const Array *array, Dtype dtype, Arena *arena, Error *err);

// The array's leading corner with the dimensions of `part`, which must fit.
Array array_corner(const Array *array, const Layout *part);

// The array's whole span, gaps and all.
Str array_bytes(const Array *array);

// `name` ends in .npy or .safetensors; `key`, which may be NULL, picks a tensor of the latter. The
// array may point into `bytes`.
bool array_parse(Array *out, Arena *arena, const char *name, Str bytes, const char *key,
                 Error *err);

// A .npy file, row-major. The floats that NumPy lacks become float32.
Str array_to_npy(Arena *arena, const Array *array);
