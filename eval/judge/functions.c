// The functions that a kernel launches.
#include <inttypes.h>
#include <string.h>

#include "eval/judge/plan.h"
#include "eval/problem/scan.h"

// The length of the template argument at `at`: up to a comma outside all brackets.
static size_t argument_size(const char *at) {
  size_t size = 0;
  for (int depth = 0; at[size] && (depth || at[size] != ','); size++)
    depth += (at[size] == '(') - (at[size] == ')');
  return size;
}

// Writes an argument that is an expression over constants as its value.
static bool write_value(Buffer *out, const char *argument, const Scope *constants) {
  Error unused;
  int64_t value;
  const char *at = argument;
  const Expr *expr = expr_parse(out->arena, (Source){"", argument}, &at, false, &unused);
  if (!expr || *scan_blanks(&at) || !expr_integer(&value, expr, constants, &unused)) return false;
  buffer_printf(out, "%" PRId64, value);
  return true;
}

// Any other argument, such as a type, stays as it is but for the constants in it.
static void write_substituted(Buffer *out, const char *argument, const Scope *constants) {
  for (const char *at = argument; *at;) {
    const char *begin = at;
    Str name = scan_name(&at);
    const Value *value = scope_find(constants, name);
    if (!name.size && *at) at += MAX(strspn(at, "0123456789abcdefxul"), 1);
    if (value)
      buffer_printf(out, " %" PRId64, value->integer);
    else
      buffer_append(out, str_between(begin, at));
  }
}

static const char *instantiate(Arena *arena, Str function, const Scope *constants) {
  const char *open = memchr(function.data, '<', function.size);
  if (!open) return str_copy(arena, function);
  Buffer out = {.arena = arena};
  buffer_append(&out, str_between(function.data, open + 1));
  for (const char *at = str_copy(arena, str_between(open + 1, function.data + function.size - 1));
       *at;) {
    size_t size = argument_size(at);
    const char *argument = str_copy(arena, str_trim((Str){at, size}));
    if (!write_value(&out, argument, constants)) write_substituted(&out, argument, constants);
    at += size;
    if (*at) buffer_puts(&out, ", "), at++;
  }
  buffer_putc(&out, '>');
  return buffer_text(&out);
}

Functions kernel_functions(Arena *arena, const Kernel *kernel, const Tuning *tuning,
                           const Chip *chip) {
  Scope constants = kernel_constants(arena, kernel, tuning, chip);
  Functions functions = {.of_directive = NEW(arena, size_t, kernel->directives.count)};
  for (size_t i = 0; i < kernel->directives.count; i++) {
    const Directive *launch = &kernel->directives.items[i];
    if (launch->kind != DIRECTIVE_LAUNCH) continue;
    const char *name = instantiate(arena, launch->name, &constants);
    size_t index = 0;
    while (index < functions.names.count && !text_equal(functions.names.items[index], name))
      index++;
    functions.of_directive[i] = index;
    if (index < functions.names.count) continue;
    PUSH(arena, functions.names, name);
    PUSH(arena, functions.lines, launch->line);
  }
  return functions;
}

static bool refuse_count(const Kernel *kernel, const Directive *launch, const Entry *entry,
                         Error *err) {
  Arena arena = {0};
  Buffer types = {.arena = &arena};
  for (size_t i = 0; i < entry->params.count; i++)
    buffer_printf(&types, "%s%s", i ? ", " : "", entry->params.items[i].spelling);
  source_error(err, kernel->source, launch->name.data,
               "@launch gives `%s` %zu argument%s, but it takes %zu (%s)", entry->name,
               launch->args.count, launch->args.count == 1 ? "" : "s", entry->params.count,
               buffer_text(&types));
  arena_free(&arena);
  return false;
}

bool kernel_check_calls(const Kernel *kernel, const Functions *functions, const Binary *binary,
                        Error *err) {
  for (size_t i = 0; i < kernel->directives.count; i++) {
    const Directive *launch = &kernel->directives.items[i];
    if (launch->kind != DIRECTIVE_LAUNCH) continue;
    const Entry *entry = &binary->entries.items[functions->of_directive[i]];
    if (launch->args.count != entry->params.count) return refuse_count(kernel, launch, entry, err);
  }
  return true;
}
