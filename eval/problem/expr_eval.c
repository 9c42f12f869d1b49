#include "eval/problem/expr_eval.h"

#include <math.h>
#include <string.h>

#define OVERFLOWS "overflows 64 bits"
#define NEEDS_INTEGERS "needs whole numbers"
#define DIVIDES_BY_ZERO "divides by zero"

Value value_integer(int64_t integer) {
  Value value = {VALUE_INTEGER, integer, 0};
  return value;
}

Value value_real(double real) {
  Value value = {VALUE_REAL, 0, real};
  return value;
}

double value_as_real(Value value) {
  return value.kind == VALUE_REAL ? value.real : (double)value.integer;
}

bool value_is_true(Value value) {
  return value_as_real(value) != 0;
}

static bool is_named(const char *name, const char *text, size_t size) {
  return strncmp(name, text, size) == 0 && !name[size];
}

const Value *scope_lookup(const Scope *scope, const char *name, size_t size) {
  for (size_t i = scope->count; size && i--;)
    if (is_named(scope->items[i].name, name, size)) return &scope->items[i].value;
  return NULL;
}

bool expr_uses(const Expr *expr, const char *name) {
  for (size_t i = 0; i < 3 && expr->operands[i]; i++)
    if (expr_uses(expr->operands[i], name)) return true;
  return expr->op == OP_NAME && is_named(name, expr->text, (size_t)expr->size);
}

// The functions that apply an operator return NULL, or why they cannot.

static const char *narrow(int64_t *out, __int128 exact) {
  *out = (int64_t)exact;
  return *out == exact ? NULL : OVERFLOWS;
}

static const char *divide(int64_t *out, Operator op, int64_t a, int64_t b) {
  if (b == 0) return DIVIDES_BY_ZERO;
  if (a == INT64_MIN && b == -1) return OVERFLOWS;
  bool rounds_up = op == OP_CDIV && a % b != 0 && (a < 0) == (b < 0);
  *out = op == OP_REMAINDER ? a % b : a / b + rounds_up;
  return NULL;
}

static const char *shift(int64_t *out, Operator op, int64_t a, int64_t b) {
  if (b < 0 || b > 62) return "shifts by less than 0 or more than 62 bits";
  if (op == OP_SHIFT_LEFT) return narrow(out, (__int128)a * (1LL << b));
  *out = a >> b;
  return NULL;
}

static int floor_log2(int64_t a) {
  return 63 - __builtin_clzll((uint64_t)a);
}

static const char *apply_integer(int64_t *out, Operator op, int64_t a, int64_t b) {
  switch (op) {
  case OP_NEGATE: return narrow(out, -(__int128)a);
  case OP_ADD: return narrow(out, (__int128)a + b);
  case OP_SUBTRACT: return narrow(out, (__int128)a - b);
  case OP_MULTIPLY: return narrow(out, (__int128)a * b);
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
  case OP_MIN: *out = a < b ? a : b; break;
  case OP_MAX: *out = a > b ? a : b; break;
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
                   EXPR_ARG(expr));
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
    const Value *value =
        expr->op == OP_NAME ? scope_lookup(scope, expr->text, (size_t)expr->size) : &expr->constant;
    if (!value) return FAIL_EXPR(err, expr, "`%.*s` has no value here", EXPR_ARG(expr));
    *out = *value;
    return true;
  }
  if (expr->op >= OP_AND) return evaluate_lazy(out, expr, scope, err);
  Value a, b = value_integer(0);
  if (!evaluate_number(&a, expr->operands[0], scope, err)) return false;
  if (expr->operands[1] && !evaluate_number(&b, expr->operands[1], scope, err)) return false;
  const char *why = apply(out, expr->op, a, b);
  return !why || FAIL_EXPR(err, expr, "`%.*s` %s", EXPR_ARG(expr), why);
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
    return FAIL_EXPR(err, expr, "`%.*s` is %g, where a whole number is needed", EXPR_ARG(expr),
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
