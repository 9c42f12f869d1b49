// The target `cuda`: the launcher, and a program that checks and times it.
#include <inttypes.h>
#include <math.h>

#include "cmd/export/export.h"
#include "cmd/export/launcher.h"
#include "cmd/export/spell.h"
#include "cmd/report/units.h"
#include "eval/judge/compare/tolerance.h"
#include "eval/problem/shape.h"

typedef struct {
  const char *role;
  Source source;
  const Problem *view;
} Helper;

// One of the problem's files becomes a program of the check's own, or a step of its script.
static bool describe_helper(Export *product, Helper helper, Error *err) {
  if (!helper.source.text) return true;
  Arena *arena = product->arena;
  const Winner *winner = product->winner;
  bool is_python = source_is_python(helper.source);
  cJSON *object =
      json_append_object(cJSON_GetObjectItem(product->data, is_python ? "scripts" : "helpers"));
  cJSON_AddStringToObject(object, "role", helper.role);
  if (is_python)
    return cJSON_AddStringToObject(object, "text", spell_block(arena, helper.source.text));
  const Kernel *kernel = kernel_parse(arena, helper.source, helper.view, err);
  return kernel &&
         launcher_describe(object, arena, text_format(arena, "%s_%s", product->name, helper.role),
                           kernel, winner->problem, &winner->chip, err);
}

// The corner of a file's array that this shape takes, as the tensor lies in memory.
static const char *add_data(Export *product, const Array *array, Dtype dtype,
                            const Layout *layout) {
  Array corner = array_corner(array, layout);
  Array converted = array_convert(product->arena, &corner, dtype, layout);
  const char *name =
      text_format(product->arena, "%s_check.%zu.bin", product->stem, product->files.count);
  PUSH(product->arena, product->files, (Attachment){name, array_bytes(&converted)});
  return text_format(product->arena, "FROM_FILE, 0, 0, %s", spell_string(product->arena, name));
}

static const char *spell_fill(Export *product, const Tensor *tensor, const FillSpec *spec,
                              const Scope *scope, Error *err) {
  Arena *arena = product->arena;
  Layout layout;
  Fill fill;
  if (tensor->access == ACCESS_OUTPUT) return "GARBAGE, 0, 0, nullptr";
  if (!tensor_layout(&layout, tensor, scope, err)) return NULL;
  if (spec->array) return add_data(product, spec->array, tensor->dtype, &layout);
  if (!fill_resolve(&fill, spec, tensor->dtype, scope, err)) return NULL;
  return text_format(arena, "%s, %s, %s, nullptr",
                     fill.distribution == FILL_UNIFORM ? "UNIFORM" : "NORMAL",
                     spell_real(arena, fill.offset), spell_real(arena, fill.scale));
}

static const char *spell_rule(Arena *arena, Tolerance given, Dtype dtype) {
  const DtypeInfo *info = dtype_info(dtype);
  return text_format(
      arena, "%s, %s, %s, %d, %s", spell_real(arena, isnan(given.rtol) ? info->rtol : given.rtol),
      isnan(given.atol) ? "NAN" : spell_real(arena, given.atol), spell_real(arena, info->step),
      info->fraction_bits, tolerance_has_spread(given, dtype) ? "true" : "false");
}

static void describe_numbers(cJSON *object, Arena *arena, const Problem *problem, Scope scope) {
  cJSON *axes = cJSON_AddArrayToObject(object, "axis_values");
  cJSON *scalars = cJSON_AddArrayToObject(object, "scalar_values");
  cJSON *named = cJSON_AddArrayToObject(object, "named_values");
  for (size_t i = 0; i < scope.count; i++) {
    Value value = scope.items[i].value;
    const char *text = value.kind == VALUE_REAL ? spell_real(arena, value.real)
                                                : text_format(arena, "%" PRId64, value.integer);
    json_append_string(named, text_format(arena, "\"%s\": %s", scope.items[i].name, text));
    if (i >= problem->axes.count)
      json_append_string(scalars, spell_real(arena, value_as_real(value)));
    else if (axis_varies(&problem->axes.items[i]))
      json_append_string(axes, text);
  }
}

// `result` is NULL for a shape that is only checked.
static bool describe_case(Export *product, const Workload *workload, const WorkloadResult *result,
                          Error *err) {
  Arena *arena = product->arena;
  const Problem *problem = product->winner->problem;
  Scope scope;
  if (!workload_scope(&scope, arena, problem, workload, 0, err)) return false;
  cJSON *object = json_append_object(cJSON_GetObjectItem(product->data, "cases"));
  cJSON_AddStringToObject(object, "title", shape_spell(arena, problem, &workload->shape));
  if (result)
    cJSON_AddStringToObject(object, "recorded",
                            text_format(arena, "%s %s",
                                        unit_format(arena, UNIT_MICROSECONDS, result->time_us),
                                        evaluation_timing(&product->winner->evaluation)));
  describe_numbers(object, arena, problem, scope);
  cJSON *settings = cJSON_AddArrayToObject(object, "settings");
  for (size_t i = 0; i < problem->tensors.count; i++) {
    const Tensor *tensor = &problem->tensors.items[i];
    const char *fill = spell_fill(product, tensor, &workload->settings.fills[i], &scope, err);
    if (!fill) return false;
    const char *rule = spell_rule(arena, workload->settings.tolerances[i], tensor->dtype);
    json_append_string(settings, text_format(arena, "%s, %s", fill, rule));
  }
  return true;
}

static bool describe_cases(Export *product, Error *err) {
  const Problem *problem = product->winner->problem;
  const Evaluation *evaluation = &product->winner->evaluation;
  bool ok = true;
  cJSON_AddArrayToObject(product->data, "cases");
  for (size_t i = 0; ok && i < problem->checks.count; i++)
    ok = describe_case(product, &problem->checks.items[i], NULL, err);
  for (size_t i = 0; ok && i < MIN(problem->workloads.count, evaluation->workloads.count); i++)
    ok = describe_case(product, &problem->workloads.items[i], &evaluation->workloads.items[i], err);
  return ok;
}

static bool make(Export *product, Error *err) {
  Arena *arena = product->arena;
  const Problem *problem = product->winner->problem;
  const Helper helpers[] = {
      {"inputs", problem->inputs, problem_for_inputs(arena, problem)},
      {"reference", problem->reference, problem},
      {"check", problem->check, problem_for_check(arena, problem)},
  };
  export_add(product, text_format(arena, "%s.cu", product->stem),
             export_render(product, "launcher.cu"));
  cJSON_AddArrayToObject(product->data, "helpers");
  const cJSON *scripts = cJSON_AddArrayToObject(product->data, "scripts");
  for (size_t i = 0; i < COUNT(helpers); i++)
    if (!describe_helper(product, helpers[i], err)) return false;
  if (!describe_cases(product, err)) return false;
  const char *script = text_format(arena, "%s_check.py", product->stem);
  export_set(product, "script", spell_string(arena, script));
  export_add(product, text_format(arena, "%s_check.cu", product->stem),
             export_render(product, "check.cu"));
  if (scripts->child) export_add(product, script, export_render(product, "check.py.in"));
  return true;
}

const Form cuda_form = {".cu", .make = make};
