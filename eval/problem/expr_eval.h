// expr_eval.h: C's expressions over 64-bit integers and doubles, worked out. Exports embed it; see
// expr_tree.h.
#pragma once

#include "eval/problem/expr_tree.h"

Value value_integer(int64_t integer);
Value value_real(double real);
double value_as_real(Value value);
bool value_is_true(Value value);

// NULL if the scope has no variable of that name, which is `size` bytes long.
const Value *scope_lookup(const Scope *scope, const char *name, size_t size);

bool expr_uses(const Expr *expr, const char *name);

// Overflow and division by zero are errors.
bool expr_evaluate(Value *out, const Expr *expr, const Scope *scope, Error *err);
bool expr_integer(int64_t *out, const Expr *expr, const Scope *scope, Error *err);
bool expr_real(double *out, const Expr *expr, const Scope *scope, Error *err);
// A NULL condition holds.
bool expr_holds(bool *out, const Expr *condition, const Scope *scope, Error *err);
