// problem.json's `workloads` and `checks`.
#include <inttypes.h>

#include "eval/problem/reader.h"
#include "eval/problem/shape.h"

static bool refuse_value(Reader *reader, const cJSON *node, const Axis *axis) {
  if (axis->kind == AXIS_VALUES) return REFUSE(reader, node, "is not among the axis's `values`");
  const char *steps = text_format(reader->arena, " in steps of %" PRId64, axis->multiple_of);
  return REFUSE(reader, node, "is outside the axis, which runs from %" PRId64 " to %" PRId64 "%s",
                axis->min, axis->max, axis->multiple_of > 1 ? steps : "");
}

static bool read_free_axis(int64_t *out, Reader *reader, const cJSON *workload, const Axis *axis) {
  const cJSON *node = json_get(workload, axis->name);
  *out = axis->min;
  if (!node && !axis->fixed) return REFUSE(reader, workload, "needs a value for `%s`", axis->name);
  return reader_size(out, reader, node) &&
         (axis_allows(axis, *out) || refuse_value(reader, node, axis));
}

static bool read_shape(Shape *shape, Reader *reader, const cJSON *node) {
  const Problem *problem = reader->problem;
  for (size_t i = 0; i < problem->axes.count; i++) {
    const Axis *axis = &problem->axes.items[i];
    if (axis_is_free(axis) && !read_free_axis(&shape->axes[i], reader, node, axis)) return false;
  }
  if (!shape_complete(shape, problem, reader->err))
    return REFUSE(reader, node, "is no valid shape:\n%s", reader->err->message);
  for (size_t i = 0; i < problem->axes.count; i++) {
    const cJSON *given = json_get(node, problem->axes.items[i].name);
    if (given && cJSON_GetNumberValue(given) != (double)shape->axes[i])
      return REFUSE(reader, given, "is %" PRId64 " by `axes`; leave it out", shape->axes[i]);
  }
  return true;
}

static bool check_fill(Reader *reader, const cJSON *node, const Tensor *tensor,
                       const FillSpec *spec, const Scope *scope) {
  Fill fill;
  if (!spec->array) return fill_resolve(&fill, spec, tensor->dtype, scope, reader->err);
  Layout layout;
  if (!tensor_layout(&layout, tensor, scope, reader->err)) return false;
  const Layout *held = &spec->array->layout;
  return layout_fits(&layout, held) ||
         REFUSE(reader, node, "makes `%s` %s, but its file holds %s", tensor->name,
                layout_spell(reader->arena, layout.dims, layout.rank),
                layout_spell(reader->arena, held->dims, held->rank));
}

// Evaluates every expression once, so that a mistake shows when the problem is loaded.
static bool rehearse(Reader *reader, const cJSON *node, const Workload *workload) {
  const Problem *problem = reader->problem;
  Scope scope;
  double flops, bytes;
  if (!workload_scope(&scope, reader->arena, problem, workload, 0, reader->err) ||
      !workload_cost(&flops, &bytes, problem, workload, reader->err))
    return false;
  for (size_t i = 0; i < problem->tensors.count; i++)
    if (!check_fill(reader, node, &problem->tensors.items[i], &workload->settings.fills[i], &scope))
      return false;
  return true;
}

static bool read_workload(Workload *out, Reader *reader, const cJSON *node, const Texts *fields) {
  *out = (Workload){.weight = 1};
  const cJSON *weight = json_get(node, "weight");
  if (!reader_fields(reader, node, fields->items) || !read_shape(&out->shape, reader, node) ||
      !reader_amount(&out->weight, reader, weight))
    return false;
  if (out->weight == 0)
    return REFUSE(reader, weight, "must be above 0; list the shape in `checks`");
  return read_overrides(&out->settings, reader, node) && rehearse(reader, node, out);
}

static bool list_fields(Texts *out, Reader *reader) {
  static const char *const own[] = {"weight", "scalars", "fill", "tolerance"};
  for (size_t i = 0; i < reader->axes.count; i++)
    PUSH(reader->arena, *out, reader->axes.items[i].name);
  for (size_t i = 0; i < COUNT(own); i++) {
    const cJSON *axis = json_get(json_get(reader->root, "axes"), own[i]);
    if (axis) return REFUSE(reader, axis, "has a name that workloads reserve; choose another");
    PUSH(reader->arena, *out, own[i]);
  }
  PUSH(reader->arena, *out, NULL);
  return true;
}

bool read_workloads(Reader *reader, const cJSON *workloads, const cJSON *checks) {
  Texts fields = {0};
  if (!list_fields(&fields, reader) || !reader_array(reader, workloads, MAX_WORKLOADS) ||
      !reader_array(reader, checks, MAX_WORKLOADS))
    return false;
  if (!workloads->child) return REFUSE(reader, workloads, "needs at least one shape to time");
  const cJSON *node;
  Workload workload;
  cJSON_ArrayForEach (node, workloads) {
    if (!read_workload(&workload, reader, node, &fields)) return false;
    PUSH(reader->arena, reader->problem->workloads, workload);
  }
  cJSON_ArrayForEach (node, checks) {
    if (!read_workload(&workload, reader, node, &fields)) return false;
    PUSH(reader->arena, reader->problem->checks, workload);
  }
  return true;
}
