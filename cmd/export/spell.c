#include "cmd/export/spell.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/unicode.h"
#include "eval/problem/expr_tree.h"

typedef enum { CPP, PYTHON } Language;

// `A`, `B` and `C` stand for the operands. Those of a form that is no call get parentheses.
static const char *const forms[][2] = {
    [OP_NEGATE] = {"-A", "-A"},
    [OP_NOT] = {"!A", "truth(not (A))"},
    [OP_COMPLEMENT] = {"~A", "-1 - A"},
    [OP_TO_INTEGER] = {"to_integer(A)", "torch.sym_int(A)"},
    [OP_TO_REAL] = {"to_real(A)", "torch.sym_float(A)"},
    [OP_LOG2] = {"log2(A)", "log2(A)"},
    [OP_NEXT_POW2] = {"next_pow2(A)", "next_pow2(A)"},
    [OP_SQRT] = {"sqrt(A)", "math.sqrt(A)"},
    [OP_MULTIPLY] = {"A * B", "A * B"},
    [OP_DIVIDE] = {"A / B", "divide(A, B)"},
    [OP_REMAINDER] = {"A % B", "remainder(A, B)"},
    [OP_ADD] = {"A + B", "A + B"},
    [OP_SUBTRACT] = {"A - B", "A - B"},
    [OP_SHIFT_LEFT] = {"A << B", "A << B"},
    [OP_SHIFT_RIGHT] = {"A >> B", "A >> B"},
    [OP_LESS] = {"A < B", "truth((A) < (B))"},
    [OP_LESS_EQUAL] = {"A <= B", "truth((A) <= (B))"},
    [OP_GREATER] = {"A > B", "truth((A) > (B))"},
    [OP_GREATER_EQUAL] = {"A >= B", "truth((A) >= (B))"},
    [OP_EQUAL] = {"A == B", "truth((A) == (B))"},
    [OP_NOT_EQUAL] = {"A != B", "truth((A) != (B))"},
    [OP_BIT_AND] = {"A & B", "A & B"},
    [OP_BIT_XOR] = {"A ^ B", "A ^ B"},
    [OP_BIT_OR] = {"A | B", "A | B"},
    [OP_CDIV] = {"cdiv(A, B)", "cdiv(A, B)"},
    [OP_MIN] = {"min(A, B)", "torch.sym_min(A, B)"},
    [OP_MAX] = {"max(A, B)", "torch.sym_max(A, B)"},
    [OP_AND] = {"A && B", "truth((A) and (B))"},
    [OP_OR] = {"A || B", "truth((A) or (B))"},
    [OP_CHOOSE] = {"A ? B : C", "B if A else C"},
};

typedef struct {
  Buffer out;
  Language language;
  const Kernel *kernel;
} Speller;

const char *spell_real(Arena *arena, double value) {
  const char *text = text_format(arena, "%.15g", value);
  if (strtod(text, NULL) != value) text = text_format(arena, "%.17g", value);
  return strpbrk(text, ".e") ? text : text_format(arena, "%s.0", text);
}

static bool is_call(const char *form) {
  return islower((unsigned char)*form);
}

// C++ would compute with it by its own rules, since it is no Value.
static bool is_native(const Expr *expr) {
  return !expr || expr->op == OP_CONSTANT || expr->op == OP_AND || expr->op == OP_OR;
}

// One Value among an operator's operands makes the result one.
static bool needs_value(const Expr *expr, int operand) {
  int first = expr->op == OP_CHOOSE;
  return operand == first && !is_native(expr) && is_native(expr->operands[first]) &&
         is_native(expr->operands[first + 1]);
}

static void write_name(Speller *s, Str name) {
  bool is_map = false;
  for (size_t i = 0; s->kernel && i < s->kernel->maps.count; i++)
    is_map |= str_is(name, s->kernel->maps.items[i].name);
  buffer_printf(&s->out, "%.*s_%s", STR_ARG(name), is_map ? "()" : "");
}

static void write_expr(Speller *s, const Expr *expr);

static void write_operand(Speller *s, const Expr *expr, int index) {
  const Expr *operand = expr->operands[index];
  bool bare = operand->op <= OP_NAME || is_call(forms[operand->op][s->language]);
  const char *open = is_call(forms[expr->op][s->language])            ? ""
                     : s->language == CPP && needs_value(expr, index) ? "Value("
                     : bare                                           ? ""
                                                                      : "(";
  buffer_puts(&s->out, open);
  write_expr(s, operand);
  if (*open) buffer_putc(&s->out, ')');
}

static void write_expr(Speller *s, const Expr *expr) {
  if (expr->op == OP_NAME) {
    write_name(s, expr_text(expr));
  } else if (expr->op == OP_CONSTANT && expr->constant.kind == VALUE_REAL) {
    buffer_puts(&s->out, spell_real(s->out.arena, expr->constant.real));
  } else if (expr->op == OP_CONSTANT) {
    buffer_printf(&s->out, "%" PRId64, expr->constant.integer);
  } else {
    for (const char *at = forms[expr->op][s->language]; *at; at++)
      strchr("ABC", *at) ? write_operand(s, expr, *at - 'A') : buffer_putc(&s->out, *at);
  }
}

static const char *spell(Speller speller, const Expr *expr) {
  write_expr(&speller, expr);
  return buffer_text(&speller.out);
}

const char *spell_cpp(Arena *arena, const Expr *expr, const Kernel *kernel) {
  return spell((Speller){{.arena = arena}, CPP, kernel}, expr);
}

const char *spell_python(Arena *arena, const Expr *expr) {
  return spell((Speller){{.arena = arena}, PYTHON, NULL}, expr);
}

const char *spell_cpp_list(Arena *arena, const Expr *const *exprs, size_t count,
                           const Kernel *kernel) {
  Texts items = {0};
  for (size_t i = 0; i < count && exprs[i]; i++)
    PUSH(arena, items, spell_cpp(arena, exprs[i], kernel));
  return texts_join(arena, items, ", ");
}

const char *spell_string(Arena *arena, const char *text) {
  Buffer out = {.arena = arena};
  buffer_putc(&out, '"');
  for (const unsigned char *at = (const unsigned char *)text; *at; at++)
    buffer_printf(&out, *at < ' ' ? "\\%03o" : strchr("\"\\", *at) ? "\\%c" : "%c", *at);
  buffer_putc(&out, '"');
  return buffer_text(&out);
}

const char *spell_block(Arena *arena, const char *text) {
  Buffer out = {.arena = arena};
  buffer_puts(&out, "\"\"\"\\\n");
  for (const char *at = text; *at; at++) {
    bool could_close = *at == '"' && (!at[1] || (at[1] == '"' && (!at[2] || at[2] == '"')));
    if (*at == '\\' || could_close) buffer_putc(&out, '\\');
    buffer_putc(&out, *at);
  }
  buffer_puts(&out, "\"\"\"");
  return buffer_text(&out);
}

const char *spell_comment(Arena *arena, const char *text) {
  char *line = unicode_printable(arena, text);
  for (char *at = line; (at = strpbrk(at, "\n\t\\\"")); at++)
    *at = *at == '\\' ? '/' : *at == '"' ? '\'' : ' ';
  return line;
}

const char *spell_identifier(Arena *arena, const char *name) {
  enum { LONGEST = 100 };
  Buffer out = {.arena = arena};
  if (!isalpha((unsigned char)*name)) buffer_puts(&out, "op_");
  for (const char *at = name; *at && out.size < LONGEST; at++) {
    if (isalnum((unsigned char)*at))
      buffer_putc(&out, (char)tolower((unsigned char)*at));
    else if (!text_ends_with(buffer_text(&out), "_"))
      buffer_putc(&out, '_');
  }
  out.size -= text_ends_with(buffer_text(&out), "_");
  return buffer_text(&out);
}
