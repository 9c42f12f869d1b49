#include "cmd/export/axes.h"

#include <inttypes.h>

#include "eval/problem/shape.h"

static bool depends_on(const Problem *problem, const Expr *expr, const Axis *wanted) {
  EACH (axis, problem->axes) {
    if (!expr_uses(expr, axis->name)) continue;
    if (axis == wanted || (!axis_is_free(axis) && depends_on(problem, axis->expr, wanted)))
      return true;
  }
  return false;
}

static bool depends_only_on(const Problem *problem, const Expr *expr, const Axis *wanted) {
  EACH (axis, problem->axes) {
    if (axis_is_given(axis) && depends_on(problem, expr, axis) != (axis == wanted)) return false;
  }
  return true;
}

// The dimension where the axis has that value, or -1.
static int64_t dimension_at(Arena *arena, const Problem *problem, const Expr *dimension,
                            size_t axis, int64_t value) {
  Scope scope = shape_scope(arena, problem, &problem->workloads.items[0].shape);
  scope.items[axis].value = value_integer(value);
  Error unused;
  EACH_VALUE (derived, problem->derived)
    expr_evaluate(&scope.items[derived].value, problem->axes.items[derived].expr, &scope, &unused);
  return expr_integer(&value, dimension, &scope, &unused) ? value : -1;
}

// dimension = offset + slope * axis
typedef struct {
  int64_t offset, slope;
} AxisLine;

static bool fit_line(AxisLine *out, Arena *arena, const Problem *problem, const Expr *dimension,
                     size_t index) {
  const Axis *axis = &problem->axes.items[index];
  if (!depends_only_on(problem, dimension, axis)) return false;
  int64_t first = dimension_at(arena, problem, dimension, index, axis->min);
  int64_t last = dimension_at(arena, problem, dimension, index, axis->max);
  if (first < 0 || last <= first) return false;
  out->slope = (last - first) / (axis->max - axis->min);
  if ((double)out->slope * (double)axis->max > 0x1p62) return false;
  out->offset = first - out->slope * axis->min;
  for (int64_t step = 1; step <= axis->max; step *= 2) {
    int64_t value = axis_at_most(axis, axis->min + step);
    if (dimension_at(arena, problem, dimension, index, value) != out->offset + out->slope * value)
      return false;
  }
  return last == out->offset + out->slope * axis->max;
}

static bool find_axis(Export *exported, size_t axis, bool with_outputs) {
  const Problem *problem = exported->request->problem;
  for (size_t i = 0; i < problem->tensors.count; i++) {
    const Tensor *tensor = &problem->tensors.items[i];
    for (size_t d = 0; d < tensor->shape.count; d++) {
      AxisLine line;
      if ((tensor->access == ACCESS_OUTPUT && !with_outputs) ||
          !fit_line(&line, exported->arena, problem, tensor->shape.items[d], axis))
        continue;
      cJSON *found = json_append_object(cJSON_GetObjectItem(exported->data, "found"));
      const char *size = text_format(exported->arena, "sizes[%zu][%zu]", i, d);
      if (line.offset) size = text_format(exported->arena, "(%s %+" PRId64 ")", size, -line.offset);
      cJSON_AddStringToObject(found, "axis", problem->axes.items[axis].name);
      cJSON_AddStringToObject(found, "size", size);
      if (line.slope > 1)
        cJSON_AddStringToObject(found, "slope",
                                text_format(exported->arena, "%" PRId64, line.slope));
      return true;
    }
  }
  return false;
}

void axes_find(Export *exported, bool with_outputs) {
  const Problem *problem = exported->request->problem;
  cJSON_AddArrayToObject(exported->data, "found");
  cJSON *given = cJSON_AddArrayToObject(exported->data, "given");
  for (size_t i = 0; i < problem->axes.count; i++)
    if (axis_is_given(&problem->axes.items[i]) && !find_axis(exported, i, with_outputs))
      json_append_string(given, problem->axes.items[i].name);
}

bool axes_pin(Export *exported, Error *err) {
  const Problem *problem = exported->request->problem;
  cJSON *given = cJSON_GetObjectItem(exported->data, "given");
  for (size_t i = 0; given->child; i++) {
    const char *name = problem->axes.items[i].name;
    if (!text_equal(given->child->valuestring, name)) continue;
    int64_t value = problem->workloads.items[0].shape.axes[i];
    EACH (workload, problem->workloads)
      if (workload->shape.axes[i] != value)
        return FAIL(err, ERROR_INPUT,
                    "%s: no tensor's size tells the axis `%s`, and this target cannot pass it",
                    problem->name, name);
    cJSON *found = json_append_object(cJSON_GetObjectItem(exported->data, "found"));
    cJSON_AddStringToObject(found, "axis", name);
    cJSON_AddStringToObject(found, "size", text_format(exported->arena, "%" PRId64, value));
    cJSON_DeleteItemFromArray(given, 0);
  }
  return true;
}
