// A definition's problem.json.
#include <math.h>

#include "eval/problem/import/definition/writer.h"

enum { MOST_ALIGNMENT = 128 };

// Up to the largest workload, with the alignment that all of them have.
static void write_range(cJSON *object, const Definition *d, const Dimension *axis) {
  int64_t most = 0, bits = MOST_ALIGNMENT;
  bool has_zero = false;
  EACH (line, d->lines) {
    most = MAX(most, line_axis(line, axis));
    bits |= line_axis(line, axis);
    has_zero |= line_axis(line, axis) == 0;
  }
  int64_t step = bits & -bits;
  cJSON_AddNumberToObject(object, "min", has_zero ? 0 : (double)step);
  cJSON_AddNumberToObject(object, "max", (double)most);
  if (step > 1) cJSON_AddNumberToObject(object, "multiple_of", (double)step);
}

static void write_axes(Writer *w) {
  const Definition *d = w->definition;
  cJSON *axes = cJSON_AddObjectToObject(w->root, "axes");
  EACH (axis, d->axes) {
    if (axis->formula)
      cJSON_AddStringToObject(axes, axis->name, axis->formula);
    else if (axis->is_var)
      write_range(cJSON_AddObjectToObject(axes, axis->name), d, axis);
    else
      cJSON_AddNumberToObject(axes, axis->name, json_number(axis->node, "value", 0));
  }
  cJSON *constraints = d->constraints.count ? cJSON_AddArrayToObject(w->root, "constraints") : NULL;
  EACH (constraint, d->constraints) json_append_string(constraints, *constraint);
}

// NULL leaves the judge free to try other scales, which suits only a tolerance that scales too.
static const char *random_fill(const Writer *w, const Argument *argument) {
  const char *conventional = definition_convention(w->definition, argument).fill;
  if (conventional) return conventional;
  const DtypeInfo *info = dtype_info(argument->dtype);
  if (!dtype_is_float(argument->dtype))
    return text_format(w->arena, "{\"dist\": \"uniform\", \"low\": %.0f, \"high\": %.0f}",
                       fmax(info->lowest, -1024), fmin(info->highest + 1, 1024));
  bool is_free = isnan(w->loosest.atol) && info->size > 1 && !argument->from[FROM_CUSTOM] &&
                 !argument->is_number;
  return is_free ? NULL : "{\"dist\": \"normal\"}";
}

static void write_tensor(Writer *w, const Argument *argument) {
  cJSON *tensor = cJSON_AddObjectToObject(
      writer_section(w->root, argument->is_output ? "outputs" : "inputs"), argument->name);
  cJSON_AddStringToObject(tensor, "dtype", dtype_info(argument->dtype)->name);
  cJSON *shape = cJSON_AddArrayToObject(tensor, "shape");
  const cJSON *size, *sizes = json_get(argument->node, "shape");
  cJSON_ArrayForEach (size, sizes) {
    json_append_string(shape, definition_size(w->definition, size));
  }
  const char *fill = argument->is_output ? NULL : random_fill(w, argument);
  if (fill) writer_add_parsed(w, tensor, "fill", fill);
  if (argument_is_float_output(argument) && !isnan(w->loosest.rtol))
    writer_add_tolerance(tensor, "tolerance", w->loosest);
  else if (argument_is_float_output(argument) &&
           dtype_info(argument->dtype)->rtol > THEIR_TOLERANCE)
    writer_add_tolerance(tensor, "tolerance", (Tolerance){THEIR_TOLERANCE, NAN});
}

static void add_note(Buffer *text, const char *name, const cJSON *node) {
  const char *note = json_string(node, "description", "");
  if (*note) buffer_printf(text, "\n- %s: %s", name, note);
}

static void write_description(Writer *w) {
  const Definition *d = w->definition;
  const cJSON *root = d->reader.root;
  Buffer text = {.arena = w->arena};
  buffer_puts(&text, json_string(root, "description", json_string(root, "name", "")));
  EACH (argument, d->arguments) add_note(&text, argument->name, argument->node);
  EACH (promise, d->promises) buffer_printf(&text, "\n- The inputs satisfy %s", *promise);
  cJSON_AddStringToObject(w->root, "description", buffer_text(&text));
}

// A definition states none, but those of a matrix product follow from its shapes.
static void write_flops(Writer *w) {
  const Definition *d = w->definition;
  const char *type = json_string(d->reader.root, "op_type", "");
  if ((!text_equal(type, "gemm") && !text_equal(type, "matmul")) || d->arguments.count != 3) return;
  Texts factors = {0};
  for (size_t i = 0; i < d->arguments.count; i++)
    for (const cJSON *size = json_get(d->arguments.items[i].node, "shape")->child; size;
         size = size->next)
      texts_add_once(&factors, w->arena, definition_size(d, size));
  if (factors.count >= 3)
    cJSON_AddStringToObject(w->root, "flops",
                            text_format(w->arena, "2 * %s", texts_join(w->arena, factors, " * ")));
}

static void write_origin(Writer *w) {
  const Definition *d = w->definition;
  cJSON *origin = cJSON_AddObjectToObject(w->root, "origin");
  cJSON_AddStringToObject(origin, "format", d->is_sol ? "sol-execbench" : "flashinfer-bench");
  cJSON_AddStringToObject(origin, "definition", json_string(d->reader.root, "name", ""));
  cJSON_AddNumberToObject(origin, "workloads", (double)d->lines.count);
  cJSON *signature = cJSON_AddArrayToObject(origin, "signature");
  EACH (argument, d->arguments) json_append_string(signature, argument->name);
}

// Indices from a file, and a promise that no code keeps, hold only at the workloads' own shapes.
static bool is_listed_only(const Definition *d) {
  bool has_custom = false, has_indices = false;
  EACH (argument, d->arguments) {
    has_custom |= argument->from[FROM_CUSTOM];
    has_indices |= argument->from[FROM_SAFETENSORS] && !dtype_is_float(argument->dtype);
  }
  return has_indices || (d->promises.count && !has_custom);
}

// A line for each member of a section.
static const char *print_lines(Arena *arena, const cJSON *root) {
  Texts sections = {0};
  for (const cJSON *each = root->child; each; each = each->next) {
    Texts lines = {0};
    for (const cJSON *item = each->child; item; item = item->next)
      PUSH(arena, lines,
           item->string ? text_format(arena, "\"%s\": %s", item->string, json_print(arena, item))
                        : json_print(arena, item));
    const char *form = cJSON_IsArray(each) ? "[]" : "{}";
    PUSH(arena, sections,
         lines.count ? text_format(arena, "\"%s\": %c\n    %s\n  %c", each->string, form[0],
                                   texts_join(arena, lines, ",\n    "), form[1])
                     : text_format(arena, "\"%s\": %s", each->string, json_print(arena, each)));
  }
  return text_format(arena, "{\n  %s\n}\n", texts_join(arena, sections, ",\n  "));
}

bool definition_write_json(ProblemFiles *out, const Definition *definition) {
  Arena *arena = definition->arena;
  Writer w = {definition,
              arena,
              json_new_object(arena),
              out,
              .listed_only = is_listed_only(definition),
              .loosest = {NAN, NAN}};
  EACH (line, definition->lines)
    w.loosest = (Tolerance){fmax(w.loosest.rtol, line_tolerance(line).rtol),
                            fmax(w.loosest.atol, line_tolerance(line).atol)};
  write_description(&w);
  write_axes(&w);
  writer_section(w.root, "inputs");
  EACH (argument, definition->arguments)
    argument_is_scalar(argument) ? writer_add_scalar(&w, w.root, definition->lines.items, argument)
                                 : write_tensor(&w, argument);
  if (!writer_add_workloads(&w)) return false;
  if (w.listed_only) cJSON_AddTrueToObject(w.root, "listed_only");
  write_flops(&w);
  json_append_string(cJSON_AddArrayToObject(w.root, "allow"), "unused");
  write_origin(&w);
  PUSH(arena, out->files, (Source){"problem.json", print_lines(arena, w.root)});
  return true;
}
