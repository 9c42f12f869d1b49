#include "eval/problem/expr.h"

#include <math.h>
#include <stdio.h>

#include "eval/problem/expr_tree.h"

#define OVERFLOWS "overflows 64 bits"
#define NEEDS_INTEGERS "needs whole numbers"
#define DIVIDES_BY_ZERO "divides by zero"

Str expr_text(const Expr *expr) {
  return expr->text;
}

void expr_error(Error *err, const Expr *expr, const char *format, ...) {
  char message[sizeof err->message];
  va_list args;
  va_start(args, format);
  vsnprintf(message, sizeof message, format, args);
  va_end(args);
  source_error(err, expr->source, expr->text.data, "%s", message);
}

bool expr_uses(const Expr *expr, const char *name) {
  for (size_t i = 0; i < COUNT(expr->operands) && expr->operands[i]; i++)
    if (expr_uses(expr->operands[i], name)) return true;
  return expr->op == OP_NAME && str_is(expr->text, name);
}

bool expr_check_names(const Expr *expr, const Scope *scope, const char *subject, const char *what,
                      Error *err) {
  for (size_t i = 0; i < COUNT(expr->operands) && expr->operands[i]; i++)
    if (!expr_check_names(expr->operands[i], scope, subject, what, err)) return false;
  if (expr->op != OP_NAME || scope_find(scope, expr->text)) return true;
  Arena arena = {0};
  expr_error(err, expr, "%s names `%.*s`, which is no %s%s", subject, STR_ARG(expr->text), what,
             scope_suggest(&arena, scope, expr->text));
  arena_free(&arena);
  return false;
}

// The functions that apply an operator return NULL, or why they cannot.

static const char *divide(int64_t *out, Operator op, int64_t a, int64_t b) {
  if (b == 0) return DIVIDES_BY_ZERO;
  if (a == INT64_MIN && b == -1) return OVERFLOWS;
  bool rounds_up = op == OP_CDIV && a % b != 0 && (a < 0) == (b < 0);
  *out = op == OP_REMAINDER ? a % b : a / b + rounds_up;
  return NULL;
}

static const char *shift(int64_t *out, Operator op, int64_t a, int64_t b) {
  if (b < 0 || b > 62) return "shifts by less than 0 or more than 62 bits";
  if (op == OP_SHIFT_LEFT) return __builtin_mul_overflow(a, 1LL << b, out) ? OVERFLOWS : NULL;
  *out = a >> b;
  return NULL;
}

static int floor_log2(int64_t a) {
  return 63 - __builtin_clzll((uint64_t)a);
}

static const char *apply_integer(int64_t *out, Operator op, int64_t a, int64_t b) {
  switch (op) {
  case OP_NEGATE: return __builtin_sub_overflow(0, a, out) ? OVERFLOWS : NULL;
  case OP_ADD: return __builtin_add_overflow(a, b, out) ? OVERFLOWS : NULL;
  case OP_SUBTRACT: return __builtin_sub_overflow(a, b, out) ? OVERFLOWS : NULL;
  case OP_MULTIPLY: return __builtin_mul_overflow(a, b, out) ? OVERFLOWS : NULL;
  case OP_DIVIDE:
  case OP_REMAINDER:
  case OP_CDIV: return divide(out, op, a, b);
  case OP_SHIFT_LEFT:
  case OP_SHIFT_RIGHT: return shift(out, op, a, b);
  case OP_NEXT_POW2: return shift(out, OP_SHIFT_LEFT, 1, a <= 1 ? 0 : floor_log2(a - 1) + 1);
  case OP_LOG2:
    if (a <= 0) return "needs a number above zero";
    *out = floor_log2(a);
    break;
  case OP_COMPLEMENT: *out = ~a; break;
  case OP_BIT_AND: *out = a & b; break;
  case OP_BIT_XOR: *out = a ^ b; break;
  case OP_BIT_OR: *out = a | b; break;
  case OP_MIN: *out = MIN(a, b); break;
  case OP_MAX: *out = MAX(a, b); break;
  default: *out = a;
  }
  return NULL;
}

static const char *apply_real(double *out, Operator op, double a, double b) {
  if ((op == OP_DIVIDE || op == OP_CDIV) && b == 0) return DIVIDES_BY_ZERO;
  switch (op) {
  case OP_TO_REAL: *out = a; break;
  case OP_NEGATE: *out = -a; break;
  case OP_ADD: *out = a + b; break;
  case OP_SUBTRACT: *out = a - b; break;
  case OP_MULTIPLY: *out = a * b; break;
  case OP_DIVIDE: *out = a / b; break;
  case OP_CDIV: *out = ceil(a / b); break;
  case OP_LOG2: *out = log2(a); break;
  case OP_SQRT: *out = sqrt(a); break;
  case OP_MIN: *out = fmin(a, b); break;
  case OP_MAX: *out = fmax(a, b); break;
  default: return NEEDS_INTEGERS;
  }
  return isfinite(*out) ? NULL : "is not a finite number";
}

static bool compare(Operator op, Value a, Value b) {
  double x = value_as_real(a), y = value_as_real(b);
  bool whole = a.kind == VALUE_INTEGER && b.kind == VALUE_INTEGER;
  int order = whole ? (a.integer > b.integer) - (a.integer < b.integer) : (x > y) - (x < y);
  switch (op) {
  case OP_LESS: return order < 0;
  case OP_LESS_EQUAL: return order <= 0;
  case OP_GREATER: return order > 0;
  case OP_GREATER_EQUAL: return order >= 0;
  case OP_NOT_EQUAL: return order != 0;
  default: return order == 0;
  }
}

// A unary operator's `b` is zero.
static const char *apply(Value *out, Operator op, Value a, Value b) {
  *out = value_integer(0);
  if (op == OP_NOT || (op >= OP_LESS && op <= OP_NOT_EQUAL)) {
    out->integer = compare(op, a, b);
    return NULL;
  }
  if (op == OP_TO_INTEGER && a.kind == VALUE_REAL) {
    if (fabs(a.real) >= 0x1p63) return OVERFLOWS;
    out->integer = (int64_t)a.real;
    return NULL;
  }
  if (a.kind == VALUE_INTEGER && b.kind == VALUE_INTEGER && op != OP_SQRT && op != OP_TO_REAL)
    return apply_integer(&out->integer, op, a.integer, b.integer);
  out->kind = VALUE_REAL;
  return apply_real(&out->real, op, value_as_real(a), value_as_real(b));
}

static bool evaluate_number(Value *out, const Expr *expr, const Scope *scope, Error *err) {
  if (!expr_evaluate(out, expr, scope, err)) return false;
  return out->kind != VALUE_BUFFER ||
         FAIL_EXPR(err, expr,
                   "`%.*s` is a buffer, where a number is needed; a buffer can only be passed "
                   "whole, so pass an offset as an argument of its own",
                   STR_ARG(expr->text));
}

// `&&`, `||` and `?:`, which leave an operand alone when they do not need it.
static bool evaluate_lazy(Value *out, const Expr *expr, const Scope *scope, Error *err) {
  bool holds;
  if (!expr_holds(&holds, expr->operands[0], scope, err)) return false;
  if (expr->op == OP_CHOOSE) return expr_evaluate(out, expr->operands[holds ? 1 : 2], scope, err);
  if (holds == (expr->op == OP_AND) && !expr_holds(&holds, expr->operands[1], scope, err))
    return false;
  *out = value_integer(holds);
  return true;
}

bool expr_evaluate(Value *out, const Expr *expr, const Scope *scope, Error *err) {
  if (expr->op == OP_CONSTANT || expr->op == OP_NAME) {
    const Value *value = expr->op == OP_NAME ? scope_find(scope, expr->text) : &expr->constant;
    if (!value) return FAIL_EXPR(err, expr, "`%.*s` has no value here", STR_ARG(expr->text));
    *out = *value;
    return true;
  }
  if (expr->op >= OP_AND) return evaluate_lazy(out, expr, scope, err);
  Value a, b = value_integer(0);
  if (!evaluate_number(&a, expr->operands[0], scope, err)) return false;
  if (expr->operands[1] && !evaluate_number(&b, expr->operands[1], scope, err)) return false;
  const char *why = apply(out, expr->op, a, b);
  return !why || FAIL_EXPR(err, expr, "`%.*s` %s", STR_ARG(expr->text), why);
}

bool expr_real(double *out, const Expr *expr, const Scope *scope, Error *err) {
  Value value;
  if (!evaluate_number(&value, expr, scope, err)) return false;
  *out = value_as_real(value);
  return true;
}

bool expr_integer(int64_t *out, const Expr *expr, const Scope *scope, Error *err) {
  Value value;
  if (!evaluate_number(&value, expr, scope, err)) return false;
  bool real = value.kind == VALUE_REAL;
  if (real && (value.real != floor(value.real) || fabs(value.real) >= 0x1p63))
    return FAIL_EXPR(err, expr, "`%.*s` is %g, where a whole number is needed", STR_ARG(expr->text),
                     value.real);
  *out = real ? (int64_t)value.real : value.integer;
  return true;
}

bool expr_holds(bool *out, const Expr *condition, const Scope *scope, Error *err) {
  Value value = value_integer(1);
  if (condition && !evaluate_number(&value, condition, scope, err)) return false;
  *out = value_is_true(value);
  return true;
}

void expr_constants(Integers *out, Arena *arena, const Expr *expr, const Scope *constants) {
  Error unused;
  int64_t value;
  if (expr_integer(&value, expr, constants, &unused)) {
    PUSH(arena, *out, value);
    return;
  }
  for (size_t i = 0; i < COUNT(expr->operands) && expr->operands[i]; i++)
    expr_constants(out, arena, expr->operands[i], constants);
}
