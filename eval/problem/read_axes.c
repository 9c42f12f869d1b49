// problem.json's `axes`.
#include <stdlib.h>

#include "eval/problem/reader.h"

enum { MAX_AXIS_VALUES = 256 };

static bool read_range(Axis *axis, Reader *reader, const cJSON *node) {
  *axis = (Axis){.name = node->string, .kind = AXIS_RANGE, .min = 1, .multiple_of = 1};
  const cJSON *max, *multiple = json_get(node, "multiple_of");
  if (!reader_require(&max, reader, node, "max") || !reader_size(&axis->max, reader, max) ||
      !reader_size(&axis->min, reader, json_get(node, "min")) ||
      !reader_size(&axis->multiple_of, reader, multiple))
    return false;
  int64_t step = axis->multiple_of;
  if (step == 0) return REFUSE(reader, multiple, "must be at least 1");
  axis->min = (axis->min + step - 1) / step * step;
  axis->max = axis->max / step * step;
  axis->fixed = axis->min == axis->max;
  return axis->min <= axis->max || REFUSE(reader, node, "has no value from `min` to `max`");
}

static int ascending(const void *a, const void *b) {
  int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
  return (x > y) - (x < y);
}

static bool read_values(Axis *axis, Reader *reader, const cJSON *node) {
  *axis = (Axis){.name = node->string, .kind = AXIS_VALUES, .multiple_of = 1};
  const cJSON *item, *values = json_get(node, "values");
  if (cJSON_GetArraySize(node) > 1)
    return REFUSE(reader, node, "takes either `values` or a range, not both");
  if (!reader_array(reader, values, MAX_AXIS_VALUES)) return false;
  cJSON_ArrayForEach (item, values) {
    int64_t value = 0;
    if (!reader_size(&value, reader, item)) return false;
    PUSH(reader->arena, axis->values, value);
  }
  if (axis->values.count == 0) return REFUSE(reader, values, "is empty");
  qsort(axis->values.items, axis->values.count, sizeof(int64_t), ascending);
  axis->min = axis->values.items[0];
  axis->max = axis->values.items[axis->values.count - 1];
  axis->fixed = axis->min == axis->max;
  return true;
}

static bool read_axis(Axis *axis, Reader *reader, const cJSON *node) {
  if (cJSON_IsObject(node))
    return reader_fields(reader, node, FIELDS("min", "max", "multiple_of", "values")) &&
           (json_get(node, "values") ? read_values : read_range)(axis, reader, node);
  *axis = (Axis){.name = node->string, .kind = AXIS_DERIVED};
  if (cJSON_IsNumber(node) && !reader_size(&axis->min, reader, node)) return false;
  return reader_expr(&axis->expr, reader, node, &reader->axes);
}

typedef enum { UNSEEN, OPEN, PLACED } Visit;

// Puts a derived axis in order, after those that it uses.
static bool place(Reader *reader, size_t index, Visit *visits) {
  Problem *problem = reader->problem;
  Axis *axis = &problem->axes.items[index];
  if (axis->kind != AXIS_DERIVED || visits[index] == PLACED) return true;
  if (visits[index] == OPEN)
    return FAIL_EXPR(reader->err, axis->expr, "the axis `%s` depends on itself", axis->name);
  visits[index] = OPEN;
  axis->fixed = true;
  for (size_t i = 0; i < problem->axes.count; i++) {
    if (!expr_uses(axis->expr, problem->axes.items[i].name)) continue;
    if (!place(reader, i, visits)) return false;
    axis->fixed &= problem->axes.items[i].fixed;
  }
  visits[index] = PLACED;
  PUSH(reader->arena, problem->derived, index);
  return true;
}

bool read_axes(Reader *reader, const cJSON *axes) {
  if (!reader_object(reader, axes, MAX_AXES)) return false;
  const cJSON *member;
  cJSON_ArrayForEach (member, axes) {
    if (!reader_claim(reader, member)) return false;
    scope_set(reader->arena, &reader->axes, member->string, value_integer(0));
  }
  cJSON_ArrayForEach (member, axes) {
    Axis axis;
    if (!read_axis(&axis, reader, member)) return false;
    PUSH(reader->arena, reader->problem->axes, axis);
  }
  Visit visits[MAX_AXES] = {UNSEEN};
  for (size_t i = 0; i < reader->problem->axes.count; i++)
    if (!place(reader, i, visits)) return false;
  return true;
}
