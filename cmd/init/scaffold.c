#include "cmd/init/scaffold.h"

#include <string.h>

#include "base/embed.h"
#include "cmd/init/signature.h"

// The workload has about 2^20 elements, and the largest shape 2^26, however many axes share them.
enum { WORKLOAD_BITS = 20, LARGEST_BITS = 26 };

extern const EmbeddedFile starter_files[];

Sources scaffold_starter(Arena *arena) {
  Sources files = {0};
  for (const EmbeddedFile *file = starter_files; file->path; file++)
    PUSH(arena, files, (Source){file->path, file->text});
  return files;
}

// The members of each object of problem.json.
typedef struct {
  Texts axis_names, arguments;
  Texts axes, inputs, outputs, scalars, workload;
} Draft;

static bool is_axis(const Parameter *parameter) {
  return !parameter->pointer && !dtype_is_float(parameter->dtype) && parameter->dtype != DTYPE_BOOL;
}

static void draft_axes(Draft *draft, Arena *arena, const Signature *signature) {
  EACH (parameter, signature->parameters)
    if (is_axis(parameter)) PUSH(arena, draft->axis_names, parameter->name);
  if (draft->axis_names.count == 0) PUSH(arena, draft->axis_names, "elements");
  for (size_t i = 0, count = draft->axis_names.count; i < count; i++) {
    const char *name = draft->axis_names.items[i];
    PUSH(
        arena, draft->axes,
        text_format(arena, "\"%s\": { \"min\": 1, \"max\": %d }", name, 1 << LARGEST_BITS / count));
    PUSH(arena, draft->workload,
         text_format(arena, "\"%s\": %d", name, 1 << WORKLOAD_BITS / count));
  }
}

static const char *draft_tensor(const Draft *draft, Arena *arena, const Parameter *parameter) {
  bool needs_fill = parameter->access != ACCESS_OUTPUT && !dtype_is_float(parameter->dtype);
  return text_format(
      arena, "\"%s\": { \"dtype\": \"%s\", \"shape\": [\"%s\"]%s%s }", parameter->name,
      dtype_info(parameter->dtype)->name, texts_join(arena, draft->axis_names, "\", \""),
      parameter->access == ACCESS_INOUT ? ", \"inout\": true" : "",
      needs_fill
          ? text_format(arena, ", \"fill\": { \"dist\": \"uniform\", \"low\": 0, \"high\": %d }",
                        parameter->dtype == DTYPE_BOOL ? 2 : 100)
          : "");
}

static void draft_parameter(Draft *draft, Arena *arena, const Parameter *parameter) {
  PUSH(arena, draft->arguments, parameter->name);
  if (parameter->pointer) {
    Texts *tensors = parameter->access == ACCESS_OUTPUT ? &draft->outputs : &draft->inputs;
    PUSH(arena, *tensors, draft_tensor(draft, arena, parameter));
  } else if (!is_axis(parameter)) {
    PUSH(arena, draft->scalars,
         text_format(arena, "\"%s\": %s", parameter->name,
                     parameter->dtype == DTYPE_BOOL ? "1" : "0.5"));
  }
}

static void put_object(Buffer *json, const char *key, Texts members) {
  if (members.count == 0) return;
  buffer_printf(json, "  \"%s\": {\n    %s\n  },\n", key,
                texts_join(json->arena, members, ",\n    "));
}

static const char *problem_json(Arena *arena, const Draft *draft, const char *function) {
  Buffer json = {.arena = arena};
  buffer_printf(&json, "{\n  \"description\": \"What the reference, %s, computes.\",\n", function);
  put_object(&json, "axes", draft->axes);
  put_object(&json, "inputs", draft->inputs);
  put_object(&json, "outputs", draft->outputs);
  put_object(&json, "scalars", draft->scalars);
  buffer_printf(&json, "  \"workloads\": [{ %s }]\n}\n", texts_join(arena, draft->workload, ", "));
  return buffer_text(&json);
}

static const char *grid_and_block(Arena *arena, const Signature *signature, Texts axes) {
  const char *first = axes.items[0], *last = axes.items[axes.count - 1];
  if (signature->planar)
    return text_format(arena, "dim3(cdiv(%s, 16), cdiv(%s, 16)), dim3(16, 16)", last, first);
  if (signature->flat)
    return text_format(arena, "cdiv(%s, 256), 256", texts_join(arena, axes, " * "));
  return text_format(arena, "%s, 256", first);
}

static const char *reference(Arena *arena, const Draft *draft, const Signature *signature) {
  const char *code = str_copy(arena, str_trim(signature->device_code));
  if (strstr(code, "@launch")) return text_format(arena, "%s\n", code);
  return text_format(arena, "// @launch %s<<<%s>>>(%s)\n%s\n", signature->name,
                     grid_and_block(arena, signature, draft->axis_names),
                     texts_join(arena, draft->arguments, ", "), code);
}

static bool writes_a_tensor(const Signature *signature) {
  EACH (parameter, signature->parameters) {
    if (parameter->pointer && parameter->access != ACCESS_INPUT) return true;
  }
  return false;
}

bool scaffold_from_kernel(Sources *out, Arena *arena, Source kernel, Error *err) {
  Signature signature;
  if (!signature_read(&signature, arena, kernel, err)) return false;
  if (!writes_a_tensor(&signature))
    return FAIL(err, ERROR_INPUT,
                "%s: `%s` writes through none of its parameters, so it has no output", kernel.name,
                signature.name);
  Draft draft = {0};
  draft_axes(&draft, arena, &signature);
  EACH (parameter, signature.parameters) draft_parameter(&draft, arena, parameter);
  *out = (Sources){0};
  PUSH(arena, *out, (Source){"problem.json", problem_json(arena, &draft, signature.name)});
  PUSH(arena, *out, (Source){"reference.cu", reference(arena, &draft, &signature)});
  return true;
}
