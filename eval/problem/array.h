// array.h: where a tensor's elements lie, and tensors as NumPy's and safetensors' files hold them.
#pragma once

#include "base/error.h"
#include "eval/dtype.h"

enum { MAX_RANK = 8 };

typedef struct {
  size_t rank;
  int64_t dims[MAX_RANK], strides[MAX_RANK];
  uint64_t count; // of elements
  uint64_t span;  // from the first element to just past the last, in elements
  bool dense;     // row-major, without gaps
} Layout;

// Completes a layout whose rank and dims are set, and its strides if `strided`. False if it spans
// more than 2^40 elements.
bool layout_finish(Layout *layout, bool strided);

// `index` counts elements in row-major order.
void layout_coordinates(int64_t out[MAX_RANK], const Layout *layout, uint64_t index);
uint64_t layout_offset(const Layout *layout, uint64_t index);

// Whether `part` is a leading corner of `whole`.
bool layout_fits(const Layout *part, const Layout *whole);

// "[3, 17]"
const char *layout_spell(Arena *arena, const int64_t *values, size_t rank);

typedef struct {
  Dtype dtype;
  Layout layout;
  const char *data;
} Array;

// Elements `first` to `first + count - 1`, in row-major order.
void array_decode(double *out, const Array *array, uint64_t first, size_t count);

// The same elements, in row-major order, under another dtype and layout.
Array array_convert(Arena *arena, const Array *from, Dtype dtype, const Layout *layout);

// Its leading corner with the dimensions of `part`, which must fit.
Array array_corner(const Array *array, const Layout *part);

// Its whole span, gaps and all.
Str array_bytes(const Array *array);

// `name` ends in .npy or .safetensors; `key`, which may be NULL, picks a tensor of the latter. The
// array points into `bytes`.
bool array_parse(Array *out, Arena *arena, const char *name, Str bytes, const char *key,
                 Error *err);

// A .npy file, row-major. The floats that NumPy lacks become float32.
Str array_to_npy(Arena *arena, const Array *array);
