#include "eval/judge/tensor_map.h"

#include <inttypes.h>

enum { LARGEST_BOX = 256, ROW_ALIGNMENT = 16 };

#define LARGEST_DIMENSION ((int64_t)1 << 32)

static bool size_within(int64_t *out, const Expr *expr, const Scope *scope, int64_t most,
                        Error *err) {
  if (!expr_integer(out, expr, scope, err)) return false;
  return (*out >= 1 && *out <= most) ||
         FAIL_EXPR(err, expr, "this is %" PRId64 ", but a tensor map takes 1 to %" PRId64, *out,
                   most);
}

static bool plan_sizes(TensorMap *map, const MapDirective *directive, const Scope *scope,
                       Error *err) {
  for (size_t i = 0; i < map->rank; i++) {
    int64_t dim, box;
    if (!size_within(&dim, directive->dims.items[i], scope, LARGEST_DIMENSION, err) ||
        !size_within(&box, directive->box.items[i], scope, LARGEST_BOX, err))
      return false;
    map->dims[map->rank - 1 - i] = (uint64_t)dim;
    map->box[map->rank - 1 - i] = (uint32_t)box;
  }
  return true;
}

static bool check_rows(const TensorMap *map, const MapDirective *directive, Error *err) {
  size_t size = dtype_info(map->dtype)->size, last = map->rank - 1;
  if (map->rank > 1 && map->dims[0] * size % ROW_ALIGNMENT)
    return FAIL_EXPR(err, directive->dims.items[last],
                     "a row has %" PRIu64 " bytes, but a tensor map needs a multiple of %d; send "
                     "such shapes to another @launch with `if`",
                     map->dims[0] * size, ROW_ALIGNMENT);
  return map->box[0] * size % ROW_ALIGNMENT == 0 ||
         FAIL_EXPR(err, directive->box.items[last],
                   "a row of the box has %zu bytes, but needs a multiple of %d", map->box[0] * size,
                   ROW_ALIGNMENT);
}

static bool plan_swizzle(TensorMap *map, const Expr *expr, const Scope *scope, Error *err) {
  int64_t bytes = 0, row = map->box[0] * (int64_t)dtype_info(map->dtype)->size;
  if (expr && !expr_integer(&bytes, expr, scope, err)) return false;
  if (bytes != 0 && bytes != 32 && bytes != 64 && bytes != 128)
    return FAIL_EXPR(err, expr, "a swizzle is of 0, 32, 64 or 128 bytes, not %" PRId64, bytes);
  map->swizzle = (int)bytes;
  return !bytes || row <= bytes ||
         FAIL_EXPR(err, expr, "a row of the box has %" PRId64 " bytes, more than the swizzle", row);
}

static bool check_extent(const TensorMap *map, const Expr *buffer, size_t size, Error *err) {
  double elements = 1;
  size_t held = size / dtype_info(map->dtype)->size;
  for (size_t i = 0; i < map->rank; i++) elements *= (double)map->dims[i];
  return elements <= (double)held ||
         FAIL_EXPR(err, buffer, "the map covers %.0f elements, but this buffer has %zu", elements,
                   held);
}

bool tensor_map_plan(TensorMap *out, const MapDirective *directive, const Scope *scope,
                     const Binding *bindings, size_t binding_count, Error *err) {
  Value buffer;
  if (!expr_evaluate(&buffer, directive->buffer, scope, err)) return false;
  if (buffer.kind != VALUE_BUFFER || (size_t)buffer.integer >= binding_count)
    return FAIL_EXPR(err, directive->buffer, "a tensor map needs a buffer here");
  const Binding *binding = &bindings[buffer.integer];
  *out = (TensorMap){binding->memory->address, binding->dtype, .rank = directive->dims.count};
  return plan_sizes(out, directive, scope, err) && check_rows(out, directive, err) &&
         plan_swizzle(out, directive->swizzle, scope, err) &&
         check_extent(out, directive->buffer, binding->memory->size, err);
}
