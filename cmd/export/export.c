#include "cmd/export/export.h"

#include <math.h>

#include "cmd/export/launcher.h"
#include "cmd/export/spell.h"
#include "cmd/report/units.h"

extern const EmbeddedFile export_templates[];

const char *export_render(const Export *product, const char *template_name) {
  return templates_render(product->arena, product->templates, template_name, product->data);
}

void export_add(Export *product, const char *name, const char *text) {
  PUSH(product->arena, product->files, (Attachment){name, str_of(text)});
}

void export_set(Export *product, const char *key, const char *text) {
  cJSON_AddStringToObject(product->data, key, text);
}

const char *export_architecture(const Export *product) {
  int arch = product->winner->chip.arch;
  return text_format(product->arena, "%d%s", arch, chip_target_suffix(arch));
}

static const char *spell_result(Arena *arena, const Evaluation *evaluation) {
  const char *speedup =
      isnan(evaluation->speedup)
          ? "no speedup, as the baseline has no time there"
          : text_format(arena, "%s %s", unit_format(arena, UNIT_SPEEDUP, evaluation->speedup),
                        baseline_title(evaluation->baseline));
  return text_format(arena, "%s %s, %s of the speed of light; %s",
                     unit_format(arena, UNIT_MICROSECONDS, evaluation->time_us),
                     evaluation_timing(evaluation),
                     unit_format(arena, UNIT_SHARE, evaluation_sol_share(evaluation)), speedup);
}

static void describe_provenance(Export *product) {
  Arena *arena = product->arena;
  const Winner *winner = product->winner;
  const char *lines[] = {
      text_format(arena, "%s, exported by kernelite %s", winner->problem->name, KERNELITE_VERSION),
      text_format(arena, "Run: %s, candidate %d", winner->run, winner->id),
      text_format(arena, "Device: %s (%s)", winner->evaluation.device, winner->chip.name),
      text_format(arena, "Result: %s", spell_result(arena, &winner->evaluation)),
  };
  for (size_t i = 0; i < COUNT(lines); i++)
    PUSH(arena, product->provenance, spell_comment(arena, lines[i]));
  json_add_texts(product->data, "provenance", product->provenance);
}

static const char *spell_exprs(Arena *arena, Exprs exprs) {
  Texts items = {0};
  for (size_t i = 0; i < exprs.count; i++)
    PUSH(arena, items, spell_comment(arena, str_copy(arena, expr_text(exprs.items[i]))));
  return texts_join(arena, items, ", ");
}

static void describe_tensor(cJSON *object, Arena *arena, const Tensor *tensor) {
  static const char *const roles[] = {
      [ACCESS_INPUT] = "input", [ACCESS_INOUT] = "inout", [ACCESS_OUTPUT] = "output"};
  const DtypeInfo *info = dtype_info(tensor->dtype);
  bool is_fp8 = dtype_is_float(tensor->dtype) && info->size == 1; // its header is slow to compile
  const char *strides =
      text_format(arena, " with strides [%s]", spell_exprs(arena, tensor->strides));
  cJSON_AddStringToObject(object, "tensor", tensor->name);
  cJSON_AddStringToObject(object, "role", roles[tensor->access]);
  cJSON_AddStringToObject(object, "dtype", dtype_torch_name(tensor->dtype));
  cJSON_AddNumberToObject(object, "rank", (double)tensor->shape.count);
  cJSON_AddStringToObject(object, "pointer",
                          text_format(arena, "%s%s *", tensor_is_judged(tensor) ? "" : "const ",
                                      is_fp8 ? "void" : info->c_type));
  cJSON_AddStringToObject(object, "summary",
                          text_format(arena, "%s, %s[%s]%s", roles[tensor->access], info->name,
                                      spell_exprs(arena, tensor->shape),
                                      tensor->strides.count ? strides : ""));
}

static void add_number(cJSON *data, const char *list, const char *type, const char *name) {
  cJSON *number = json_append_object(cJSON_GetObjectItem(data, "numbers"));
  cJSON_AddStringToObject(number, "type", type);
  cJSON_AddStringToObject(number, "number", name);
  json_append_string(cJSON_GetObjectItem(data, list), name);
}

static void describe_interface(cJSON *data, Arena *arena, const Problem *problem) {
  cJSON *tensors = cJSON_AddArrayToObject(data, "tensors");
  cJSON_AddArrayToObject(data, "numbers");
  cJSON_AddArrayToObject(data, "axes");
  cJSON_AddArrayToObject(data, "scalars");
  for (size_t i = 0; i < problem->tensors.count; i++)
    describe_tensor(json_append_object(tensors), arena, &problem->tensors.items[i]);
  for (size_t i = 0; i < problem->axes.count; i++)
    if (axis_varies(&problem->axes.items[i]))
      add_number(data, "axes", "int64_t", problem->axes.items[i].name);
  for (size_t i = 0; i < problem->scalars.count; i++)
    add_number(data, "scalars", "double", problem->scalars.items[i]);
}

bool export_make(Attachments *out, Arena *arena, const Form *form, const Winner *winner,
                 const char *stem, Error *err) {
  const Problem *problem = winner->problem;
  const char *name = spell_identifier(arena, problem->name);
  Export product = {arena,
                    winner,
                    name,
                    stem ? stem : name,
                    .data = json_new_object(arena),
                    .templates = templates_of(arena, export_templates, err)};
  const Kernel *kernel =
      product.templates ? kernel_parse(arena, winner->source, problem, err) : NULL;
  if (!kernel || !launcher_describe(cJSON_AddObjectToObject(product.data, "kernel"), arena, name,
                                    kernel, problem, &winner->chip, err))
    return false;
  export_set(&product, "name", name);
  export_set(&product, "stem", spell_comment(arena, product.stem));
  export_set(&product, "architecture", export_architecture(&product));
  describe_provenance(&product);
  describe_interface(product.data, arena, problem);
  bool ok = form->make(&product, err);
  *out = product.files;
  return ok;
}
