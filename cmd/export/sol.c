// The target `sol`: a solution for SOL-ExecBench.
#include "cmd/export/binding.h"

#define SOURCE "kernel.cu"

enum { B200 = 100 };

static void add_argument(cJSON *order, const Problem *problem, const char *name) {
  for (size_t i = 0; i < problem->tensors.count; i++)
    if (text_equal(problem->tensors.items[i].name, name))
      cJSON_AddItemToArray(order, cJSON_CreateNumber((double)i));
  for (size_t i = 0; i < problem->scalars.count; i++)
    if (text_equal(problem->scalars.items[i], name))
      cJSON_AddItemToArray(order, cJSON_CreateNumber((double)(problem->tensors.count + i)));
}

// For each argument, its index among the tensors and then the scalars. A definition has its own
// order; any other problem takes the inputs, the scalars and the outputs.
static bool describe_order(Export *product, Error *err) {
  const Problem *problem = product->winner->problem;
  cJSON *order = cJSON_AddArrayToObject(product->data, "order");
  const cJSON *name, *names = json_get(problem->origin, "signature");
  cJSON_ArrayForEach (name, names) {
    if (cJSON_IsString(name)) add_argument(order, problem, name->valuestring);
  }
  size_t next = 0;
  for (; !names && next < problem->tensors.count; next++) {
    if (problem->tensors.items[next].access == ACCESS_OUTPUT) break;
    add_argument(order, problem, problem->tensors.items[next].name);
  }
  for (size_t i = 0; !names && i < problem->scalars.count; i++)
    add_argument(order, problem, problem->scalars.items[i]);
  for (; !names && next < problem->tensors.count; next++)
    add_argument(order, problem, problem->tensors.items[next].name);
  return (size_t)cJSON_GetArraySize(order) == problem->tensors.count + problem->scalars.count ||
         FAIL(err, ERROR_INPUT, "%s: origin.signature must name each tensor and scalar once",
              problem->json.name);
}

// Their default has fast math, and PyTorch's build hides the operators of 16-bit floats.
static void describe_options(cJSON *options, const Export *product) {
  const char *arch = export_architecture(product);
  const char *flags[] = {
      "-std=c++20",
      "-O2",
      "--expt-relaxed-constexpr",
      text_format(product->arena, "-gencode=arch=compute_%s,code=sm_%s", arch, arch),
      "-U__CUDA_NO_HALF_OPERATORS__",
      "-U__CUDA_NO_HALF_CONVERSIONS__",
      "-U__CUDA_NO_HALF2_OPERATORS__",
      "-U__CUDA_NO_BFLOAT16_CONVERSIONS__",
  };
  cJSON_AddItemToObject(options, "cuda_cflags", cJSON_CreateStringArray(flags, COUNT(flags)));
  cJSON_AddArrayToObject(options, "ld_flags");
}

static void describe_spec(cJSON *spec, const Export *product) {
  json_append_string(cJSON_AddArrayToObject(spec, "languages"), "cuda_cpp");
  json_append_string(cJSON_AddArrayToObject(spec, "target_hardware"),
                     product->winner->chip.arch == B200 ? "B200" : "LOCAL");
  cJSON_AddStringToObject(spec, "entry_point", SOURCE "::run");
  cJSON_AddArrayToObject(spec, "dependencies");
  cJSON_AddTrueToObject(spec, "destination_passing_style");
  cJSON_AddStringToObject(spec, "binding", "torch");
  describe_options(cJSON_AddObjectToObject(spec, "compile_options"), product);
}

static bool make(Export *product, Error *err) {
  Arena *arena = product->arena;
  const Winner *winner = product->winner;
  binding_find_axes(product, true);
  if (!binding_pin_axes(product, err) || !describe_order(product, err)) return false;
  cJSON *solution = json_new_object(arena);
  cJSON_AddStringToObject(solution, "name",
                          text_format(arena, "%s_kernelite_%d", product->name, winner->id));
  cJSON_AddStringToObject(
      solution, "definition",
      json_string(winner->problem->origin, "definition", winner->problem->name));
  cJSON_AddStringToObject(solution, "author", "kernelite");
  cJSON_AddStringToObject(solution, "description", texts_join(arena, product->provenance, ". "));
  describe_spec(cJSON_AddObjectToObject(solution, "spec"), product);
  cJSON *source = json_append_object(cJSON_AddArrayToObject(solution, "sources"));
  cJSON_AddStringToObject(source, "path", SOURCE);
  cJSON_AddStringToObject(source, "content", export_render(product, "solution.cu"));
  export_add(product, text_format(arena, "%s.json", product->stem),
             text_format(arena, "%s\n", json_print(arena, solution)));
  return true;
}

const Form sol_form = {".json", .lone = true, .make = make};
