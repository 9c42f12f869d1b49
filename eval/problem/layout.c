#include "eval/problem/layout.h"

#include <inttypes.h>
#include <string.h>

#define LARGEST_SPAN 0x1p40

bool layout_finish(Layout *layout, bool strided) {
  double count = 1, span = 1;
  layout->dense = true;
  for (size_t i = layout->rank; i-- && count <= LARGEST_SPAN;) {
    if (!strided) layout->strides[i] = (int64_t)count;
    layout->dense &= layout->strides[i] == (int64_t)count || layout->dims[i] == 1;
    span += (double)(layout->dims[i] - 1) * (double)layout->strides[i];
    count *= (double)layout->dims[i];
  }
  if (count > LARGEST_SPAN || span > LARGEST_SPAN) return false;
  layout->count = (uint64_t)count;
  layout->span = count > 0 ? (uint64_t)span : 0;
  return true;
}

void layout_coordinates(int64_t out[MAX_RANK], const Layout *layout, uint64_t index) {
  for (size_t i = layout->rank; i--; index /= (uint64_t)layout->dims[i])
    out[i] = (int64_t)(index % (uint64_t)layout->dims[i]);
}

uint64_t layout_offset(const Layout *layout, uint64_t index) {
  if (layout->dense) return index;
  int64_t coordinates[MAX_RANK], offset = 0;
  layout_coordinates(coordinates, layout, index);
  for (size_t i = 0; i < layout->rank; i++) offset += coordinates[i] * layout->strides[i];
  return (uint64_t)offset;
}

uint64_t layout_stretch(const Layout *box, const Layout *whole) {
  uint64_t stretch = 1;
  for (size_t i = box->rank; i-- && (uint64_t)whole->strides[i] == stretch;)
    stretch *= (uint64_t)box->dims[i];
  return stretch;
}

uint64_t layout_run(const Layout *layout, uint64_t index) {
  if (layout->dense) return layout->count - index;
  uint64_t stretch = layout_stretch(layout, layout);
  return stretch - index % stretch;
}

bool layout_fits(const Layout *part, const Layout *whole) {
  for (size_t i = 0; i < part->rank; i++)
    if (part->dims[i] > whole->dims[i]) return false;
  return part->rank == whole->rank;
}

static bool evaluate_sizes(int64_t *out, const Exprs *exprs, const char *name, const Scope *scope,
                           Error *err) {
  for (size_t i = 0; i < exprs->count; i++) {
    if (!expr_integer(&out[i], exprs->items[i], scope, err)) return false;
    if (out[i] < 0)
      return FAIL_EXPR(err, exprs->items[i], "`%s` gets a size of %" PRId64, name, out[i]);
  }
  return true;
}

bool tensor_layout(Layout *out, const Tensor *tensor, const Scope *scope, Error *err) {
  memset(out, 0, sizeof *out);
  out->rank = tensor->shape.count;
  if (!evaluate_sizes(out->dims, &tensor->shape, tensor->name, scope, err) ||
      !evaluate_sizes(out->strides, &tensor->strides, tensor->name, scope, err))
    return false;
  return layout_finish(out, tensor->strides.count > 0) ||
         FAIL_EXPR(err, tensor->shape.items[0], "`%s` has more than 2^40 elements", tensor->name);
}
