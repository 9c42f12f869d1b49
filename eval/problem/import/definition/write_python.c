// A definition's reference.py and inputs.py: its own code first, so that its line numbers hold.

#include "base/embed.h"
#include "base/unicode.h"
#include "eval/problem/import/definition/parts.h"

extern const EmbeddedFile definition_glue[];

// The glue has a `$` for each of `parts`, which end with NULL.
static const char *glue(const Definition *d, const char *name, const char *const *parts) {
  Buffer out = {.arena = d->arena};
  for (const char *at = embedded_text(definition_glue, name); *at; at++)
    *at == '$' && *parts ? buffer_puts(&out, *parts++) : buffer_putc(&out, *at);
  return buffer_text(&out);
}

static const char *quoted(Arena *arena, const char *text) {
  cJSON *holder = json_new_object(arena);
  return json_print(arena, cJSON_AddStringToObject(holder, "", text));
}

// How our `run` gets that input: the tensors come first, then the scalars.
static const char *value_of(const Definition *d, const Argument *wanted) {
  size_t index = 0;
  EACH (other, d->arguments) {
    bool same_kind = argument_is_scalar(other) == argument_is_scalar(wanted);
    index += !other->is_output && (same_kind ? other < wanted : argument_is_scalar(wanted));
  }
  return text_format(d->arena, "_given[%zu]", index);
}

// As the definition's code takes it.
static const char *passed(const Definition *d, const Argument *argument) {
  const char *type = dtype_is_float(argument->dtype) ? "float"
                     : argument->dtype == DTYPE_BOOL ? "bool"
                                                     : "int";
  return argument->is_number ? text_format(d->arena, "%s(%s)", type, value_of(d, argument))
                             : value_of(d, argument);
}

static const char *reference_glue(const Definition *d) {
  Texts arguments = {0}, outputs = {0};
  bool is_needed = false;
  EACH (argument, d->arguments) {
    const char *name = argument->node->string;
    is_needed |= argument->is_number || (argument->is_output && !text_equal(name, argument->name));
    if (argument->is_output)
      PUSH(d->arena, outputs,
           text_format(d->arena, "%s: torch.%s", quoted(d->arena, name),
                       dtype_torch_name(argument->dtype)));
    else
      PUSH(d->arena, arguments, passed(d, argument));
  }
  const char *parts[] = {texts_join(d->arena, outputs, ", "), texts_join(d->arena, arguments, ", "),
                         NULL};
  return is_needed ? glue(d, "reference.py.in", parts) : "";
}

static const char *custom_glue(const Definition *d, const char *function) {
  Arena *arena = d->arena;
  Texts axes = {0}, numbers = {0}, inputs = {0};
  EACH (axis, d->axes) {
    PUSH(arena, axes, text_format(arena, ", %s", axis->name));
    PUSH(arena, numbers,
         text_format(arena, "%s: %s", quoted(arena, axis->node->string), axis->name));
  }
  EACH (argument, d->arguments) {
    const char *name = quoted(arena, argument->node->string);
    if (argument_is_scalar(argument))
      PUSH(arena, numbers, text_format(arena, "%s: %s", name, passed(d, argument)));
    if (argument->from[FROM_CUSTOM])
      PUSH(arena, inputs, text_format(arena, "%s: %s", name, value_of(d, argument)));
  }
  const char *parts[] = {function, texts_join(arena, axes, ""), texts_join(arena, numbers, ", "),
                         texts_join(arena, inputs, ", "), NULL};
  return inputs.count ? glue(d, "custom.py.in", parts) : NULL;
}

static const char *shaping_statements(const Definition *d) {
  Buffer statements = {.arena = d->arena};
  EACH (argument, d->arguments) {
    const char *shaping = definition_convention(d, argument).shaping;
    if (shaping)
      buffer_printf(&statements, "    _%s(%s)  # %s\n", shaping, value_of(d, argument),
                    argument->name);
  }
  return buffer_text(&statements);
}

void definition_write_python(ProblemFiles *out, const Definition *definition) {
  Arena *arena = definition->arena;
  const cJSON *root = definition->reader.root;
  const char *code = unicode_normalize(arena, json_string(root, "reference", ""));
  if (!text_ends_with(code, "\n")) code = text_format(arena, "%s\n", code);
  PUSH(arena, out->files,
       (Source){"reference.py", text_format(arena, "%s%s", code, reference_glue(definition))});
  const char *custom = custom_glue(definition, json_string(root, "custom_inputs_entrypoint", ""));
  const char *statements = shaping_statements(definition);
  if (!custom && !*statements) return;
  const char *shapings = *statements ? embedded_text(definition_glue, "shapings.py.in") : "";
  PUSH(arena, out->files,
       (Source){"inputs.py", text_format(arena, "%s%s%s%s", custom ? code : "", shapings,
                                         custom ? custom : "\n\ndef run(*_given):\n", statements)});
}
