#include "cmd/export/launcher.h"

#include <inttypes.h>
#include <string.h>

#include "cmd/export/declarations.h"
#include "cmd/export/device_code.h"
#include "cmd/export/spell.h"
#include "eval/lang/cuda/language_cuda.h"
#include "eval/problem/shape.h"

typedef struct {
  Arena *arena;
  const Kernel *kernel;
  Buffer body;
  int depth;
} Writer;

PRINTF(2) static void line(Writer *w, const char *format, ...) {
  buffer_printf(&w->body, "%*s", 2 * w->depth, "");
  va_list args;
  va_start(args, format);
  buffer_vprintf(&w->body, format, args);
  va_end(args);
  buffer_putc(&w->body, '\n');
}

static const char *cpp(Writer *w, const Expr *expr) {
  return spell_cpp(w->arena, expr, w->kernel);
}

static const char *list(Writer *w, Exprs exprs) {
  return spell_cpp_list(w->arena, exprs.items, exprs.count, w->kernel);
}

static const char *sizes(Writer *w, const Expr *const exprs[3]) {
  return spell_cpp_list(w->arena, exprs, 3, w->kernel);
}

static void define(Writer *w, const char *name, const char *value) {
  line(w, "[[maybe_unused]] const Value %s_ = %s;", name, value);
}

static void write_requirements(Writer *w, Exprs conditions) {
  for (size_t i = 0; i < conditions.count; i++)
    line(w, "require(%s, %s);", cpp(w, conditions.items[i]),
         spell_string(w->arena, str_copy(w->arena, expr_text(conditions.items[i]))));
}

bool axis_varies(const Axis *axis) {
  return axis_is_free(axis) && !axis->fixed;
}

static const char *free_axis(Writer *w, const Axis *axis) {
  if (axis->fixed) return text_format(w->arena, "%" PRId64, axis->min);
  if (axis->kind == AXIS_RANGE)
    return text_format(w->arena, "call.axis(\"%s\", %" PRId64 ", %" PRId64 ", %" PRId64 ")",
                       axis->name, axis->min, axis->max, axis->multiple_of);
  const char *values = layout_spell(w->arena, axis->values.items, axis->values.count);
  return text_format(w->arena, "call.axis(\"%s\", {%.*s})", axis->name, (int)strlen(values) - 2,
                     values + 1);
}

static void write_listed(Writer *w, const Problem *problem) {
  size_t timed = problem->workloads.count;
  Texts shapes = {0};
  for (size_t i = 0; i < timed + problem->checks.count; i++) {
    const Workload *listed =
        i < timed ? &problem->workloads.items[i] : &problem->checks.items[i - timed];
    NamedValues axes = shape_free_axes(w->arena, problem, &listed->shape);
    Texts tests = {0};
    for (size_t a = 0; a < axes.count; a++)
      PUSH(w->arena, tests,
           text_format(w->arena, "%s_ == %" PRId64, axes.items[a].name, axes.items[a].value));
    if (!axes.count) return;
    texts_add_once(&shapes, w->arena, texts_join(w->arena, tests, " && "));
  }
  line(w, "require((%s),", texts_join(w->arena, shapes, ") ||\n          ("));
  line(w, "        \"the shape is one of the problem's workloads\");");
}

static void write_axes(Writer *w, const Problem *problem) {
  for (size_t i = 0; i < problem->axes.count; i++) {
    const Axis *axis = &problem->axes.items[i];
    if (axis_is_free(axis)) define(w, axis->name, free_axis(w, axis));
  }
  for (size_t i = 0; i < problem->derived.count; i++) {
    const Axis *axis = &problem->axes.items[problem->derived.items[i]];
    define(w, axis->name, text_format(w->arena, "whole(%s)", cpp(w, axis->expr)));
  }
  write_requirements(w, problem->constraints);
  if (problem->listed_only) write_listed(w, problem);
}

static void add_scalar_spec(Texts *values, Texts *ranges, Writer *w, const ScalarSpec *spec) {
  const FillSpec *fill = &spec->fill;
  if (spec->value)
    texts_add_once(values, w->arena, cpp(w, spec->value));
  else if (fill->distribution == FILL_NORMAL)
    texts_add_once(ranges, w->arena, "{-DBL_MAX, DBL_MAX}");
  else
    texts_add_once(ranges, w->arena,
                   text_format(w->arena, "{%s, %s}", fill->first ? cpp(w, fill->first) : "0",
                               fill->second ? cpp(w, fill->second) : "1"));
}

// The judge has tried only the values that the problem gives a scalar, or draws for it.
static const char *scalar(Writer *w, const Problem *problem, size_t index) {
  Texts values = {0}, ranges = {0};
  add_scalar_spec(&values, &ranges, w, &problem->settings.scalars[index]);
  for (size_t i = 0; i < problem->workloads.count; i++)
    add_scalar_spec(&values, &ranges, w, &problem->workloads.items[i].settings.scalars[index]);
  for (size_t i = 0; i < problem->checks.count; i++)
    add_scalar_spec(&values, &ranges, w, &problem->checks.items[i].settings.scalars[index]);
  return text_format(w->arena, "call.scalar(\"%s\", {%s}, {%s})", problem->scalars.items[index],
                     texts_join(w->arena, values, ", "), texts_join(w->arena, ranges, ", "));
}

static void write_arguments(Writer *w, const Problem *problem) {
  const Problem *view = w->kernel->problem;
  write_axes(w, problem);
  for (size_t i = 0; i < view->scalars.count; i++)
    define(w, view->scalars.items[i],
           i < problem->scalars.count ? scalar(w, problem, i) : "call.seed");
  for (size_t i = 0; i < view->tensors.count; i++) {
    const Tensor *tensor = &view->tensors.items[i];
    define(w, tensor->name,
           text_format(w->arena, "call.%s(\"%s\", Type::%s_, {%s}, {%s})",
                       tensor_is_judged(tensor) ? "output" : "input", tensor->name,
                       dtype_info(tensor->dtype)->name, list(w, tensor->shape),
                       list(w, tensor->strides)));
  }
}

static bool template_uses(const Kernel *kernel, Arena *arena, const char *name) {
  for (size_t i = 0; i < kernel->directives.count; i++) {
    const char *at = str_copy(arena, kernel->directives.items[i].subject
                                         ? expr_text(kernel->directives.items[i].subject)
                                         : str_of(""));
    for (Str token; (token = token_next(&at)).size;)
      if (str_is(token, name)) return true;
  }
  return false;
}

static void write_chip(Writer *w, const Chip *chip) {
  const NamedValue facts[] = {{"arch", chip->arch}, {"sm_count", chip->sm_count}};
  for (size_t i = 0; i < COUNT(facts); i++) {
    const char *name = facts[i].name;
    define(w, name, text_format(w->arena, "call.%s()", name));
    if (template_uses(w->kernel, w->arena, name))
      line(w, "require(%s_ == %" PRId64 ", \"%s == %" PRId64 "\");", name, facts[i].value, name,
           facts[i].value);
  }
}

typedef VEC(Tuning) Tunings;

static size_t variant_of(Tunings *tunings, Writer *w, Tuning tuning) {
  size_t i = 0;
  while (i < tunings->count && !tuning_equal(w->kernel, &tunings->items[i], &tuning)) i++;
  if (i == tunings->count) PUSH(w->arena, *tunings, tuning);
  return i;
}

static Tunings write_dispatch(Writer *w) {
  const Kernel *kernel = w->kernel;
  Tunings tunings = {0};
  variant_of(&tunings, w, kernel_defaults(kernel));
  Buffer choice = {.arena = w->arena};
  for (size_t i = 0; i < kernel->overrides.count; i++) {
    const Override *use = &kernel->overrides.items[i];
    buffer_printf(&choice, "(%s) ? variant_%zu\n      : ", cpp(w, use->condition),
                  variant_of(&tunings, w, use->tuning));
  }
  line(w, "const Variant &variant = %svariant_0;", buffer_text(&choice));
  for (size_t i = 0; i < kernel->tunables.count; i++)
    define(w, kernel->tunables.items[i].name, text_format(w->arena, "variant.tunables[%zu]", i));
  write_requirements(w, kernel->requirements);
  return tunings;
}

static void write_buffers(Writer *w) {
  const Kernel *kernel = w->kernel;
  for (size_t i = 0; i < kernel->scratch.count; i++) {
    const Tensor *tensor = &kernel->scratch.items[i];
    define(w, tensor->name,
           text_format(w->arena, "call.scratch(\"%s\", Type::%s_, {%s})", tensor->name,
                       dtype_info(tensor->dtype)->name, list(w, tensor->shape)));
  }
  for (size_t i = 0; i < kernel->maps.count; i++) {
    const MapDirective *map = &kernel->maps.items[i];
    line(w,
         "[[maybe_unused]] const auto %.*s_ = [&] { return call.tensor_map(%s, {%s}, {%s}, %s); };",
         STR_ARG(str_of(map->name)), cpp(w, map->buffer), list(w, map->dims), list(w, map->box),
         map->swizzle ? cpp(w, map->swizzle) : "0");
  }
}

// The grid comes first where it can: when it is empty, the block need not make sense.
static void write_launch(Writer *w, const Directive *launch, size_t index) {
  const char *block = text_format(w->arena, "launch.block({%s}, %s)", sizes(w, launch->block),
                                  launch->shared_bytes ? cpp(w, launch->shared_bytes) : "0");
  line(w, "Launch launch(call, variant.functions[%zu]);", index);
  for (int i = 0; i < 3 && launch->grid[i]; i++) {
    if (!expr_uses(launch->grid[i], "occupancy")) continue;
    line(w, "const Value occupancy_ = %s.occupancy();", block);
    block = "launch";
    break;
  }
  line(w, "if (launch.grid({%s}))", sizes(w, launch->grid));
  line(w, "  %s%s%s.run({%s});", block,
       launch->cluster[0] ? text_format(w->arena, ".cluster({%s})", sizes(w, launch->cluster)) : "",
       launch->cooperative ? ".cooperative()" : "", list(w, launch->args));
}

static void write_directive(Writer *w, const Directive *directive, size_t function) {
  const char *name = directive->subject ? str_copy(w->arena, expr_text(directive->subject)) : "";
  if (directive->kind == DIRECTIVE_FOR)
    line(w, "for (Value %s_ = 0, end = whole(%s); %s_ < end; %s_ = %s_ + 1) {", name,
         cpp(w, directive->count), name, name, name);
  else if (directive->condition)
    line(w, "if (%s) {", cpp(w, directive->condition));
  else if (directive->kind != DIRECTIVE_END)
    line(w, "{");
  w->depth += directive->kind != DIRECTIVE_END;
  if (directive->kind == DIRECTIVE_FOR) return;
  if (directive->kind == DIRECTIVE_LAUNCH) write_launch(w, directive, function);
  if (directive->kind == DIRECTIVE_ZERO) line(w, "call.zero(%s_);", name);
  w->depth--;
  line(w, "}");
}

static void write_directives(Writer *w) {
  line(w, "if (!call.begin(variant)) return;");
  for (size_t i = 0, function = 0; i < w->kernel->directives.count; i++) {
    const Directive *directive = &w->kernel->directives.items[i];
    write_directive(w, directive, function);
    function += directive->kind == DIRECTIVE_LAUNCH;
  }
}

static void describe_variant(cJSON *object, Writer *w, const Tuning *tuning, const Chip *chip) {
  const Kernel *kernel = w->kernel;
  cJSON *tunables = cJSON_AddArrayToObject(object, "tunables");
  for (size_t i = 0; i < kernel->tunables.count; i++) {
    cJSON *tunable = json_append_object(tunables);
    cJSON_AddStringToObject(tunable, "tunable", kernel->tunables.items[i].name);
    cJSON_AddNumberToObject(tunable, "value", tuning->values[i]);
  }
  size_t *entry_of = NEW(w->arena, size_t, kernel->directives.count);
  Texts names = cuda_request(entry_of, w->arena, kernel, tuning, chip).entries;
  cJSON *launched = cJSON_AddArrayToObject(object, "functions");
  for (size_t i = 0; i < kernel->directives.count; i++)
    if (kernel->directives.items[i].kind == DIRECTIVE_LAUNCH)
      json_append_string(launched, names.items[entry_of[i]]);
}

static void describe_code(cJSON *object, const DeviceCode *code) {
  json_add_texts(object, "includes", code->includes);
  json_add_texts(object, "macros", code->macros);
  json_add_texts(object, "shadowed", code->shadowed);
  json_add_texts(object, "overloads", code->overloads);
  cJSON_AddBoolToObject(object, "uses_std", code->uses_std);
  cJSON_AddBoolToObject(object, "uses_cub", code->uses_cub);
  cJSON_AddStringToObject(object, "code", code->text);
}

bool launcher_describe(cJSON *object, Arena *arena, const char *name, const Kernel *kernel,
                       const Problem *problem, const Chip *chip, Error *err) {
  DeviceCode code;
  if (!device_code_adapt(&code, arena, kernel->source, err)) return false;
  describe_code(object, &code);
  Writer writer = {arena, kernel, {.arena = arena}, 1};
  write_arguments(&writer, problem);
  write_chip(&writer, chip);
  Tunings tunings = write_dispatch(&writer);
  write_buffers(&writer);
  write_directives(&writer);
  cJSON_AddStringToObject(object, "program", name);
  cJSON_AddStringToObject(object, "body", buffer_text(&writer.body));
  cJSON *variants = cJSON_AddArrayToObject(object, "variants");
  for (size_t i = 0; i < tunings.count; i++) {
    cJSON *variant = json_append_object(variants);
    cJSON_AddNumberToObject(variant, "variant", (double)i);
    describe_variant(variant, &writer, &tunings.items[i], chip);
  }
  return true;
}
