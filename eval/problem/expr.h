// expr.h: C's expressions over 64-bit integers and doubles, as problems and directives use them.
#pragma once

#include "base/source.h"

enum { EXPR_MAX_DEPTH = 64, EXPR_MAX_TERMS = 512 };

typedef struct Expr Expr;

typedef enum { VALUE_INTEGER, VALUE_REAL, VALUE_BUFFER } ValueKind;

typedef struct {
  ValueKind kind;
  int64_t integer; // or a buffer's index
  double real;
} Value;

typedef struct {
  const char *name;
  Value value;
} Variable;

// Of two variables with one name, the later counts.
typedef VEC(Variable) Scope;

Value value_integer(int64_t integer);
Value value_real(double real);
double value_as_real(Value value);
bool value_is_true(Value value);

// A copy that can grow without changing the original.
Scope scope_copy(Arena *arena, const Scope *scope);
void scope_set(Arena *arena, Scope *scope, const char *name, Value value);
const Value *scope_find(const Scope *scope, Str name);
const char *scope_suggest(Arena *arena, const Scope *scope, Str name);

// Parses one expression at `*cursor`, which points into the source, and moves the cursor past it.
// It ends at the end of the line at the latest. `in_launch` makes `>>>` end it too.
const Expr *expr_parse(Arena *arena, Source source, const char **cursor, bool in_launch,
                       Error *err);

// An expression that stands for `value`, written at `at`.
const Expr *expr_constant(Arena *arena, Source source, const char *at, Value value);

// Refuses a name that `scope` lacks: "`subject` names `col`, which is no `what`".
bool expr_check_names(const Expr *expr, const Scope *scope, const char *subject, const char *what,
                      Error *err);
bool expr_uses(const Expr *expr, const char *name);

typedef VEC(int64_t) Integers;

// Adds the value of each part of the expression that `constants` suffice to work out.
void expr_constants(Integers *out, Arena *arena, const Expr *expr, const Scope *constants);

// As it was written.
Str expr_text(const Expr *expr);

// Overflow and division by zero are errors.
bool expr_evaluate(Value *out, const Expr *expr, const Scope *scope, Error *err);
bool expr_integer(int64_t *out, const Expr *expr, const Scope *scope, Error *err);
bool expr_real(double *out, const Expr *expr, const Scope *scope, Error *err);
// A NULL condition holds.
bool expr_holds(bool *out, const Expr *condition, const Scope *scope, Error *err);

// An input error with a caret under the expression.
PRINTF(3) void expr_error(Error *err, const Expr *expr, const char *format, ...);
#define FAIL_EXPR(err, ...) (expr_error(err, __VA_ARGS__), false)
