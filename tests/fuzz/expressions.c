// One expression: parsed, checked and evaluated, among values at the ends of their ranges.
#include <float.h>
#include <math.h>

#include "eval/problem/expr.h"
#include "tests/fuzz/target.h"

static Scope extremes(Arena *arena) {
  Scope scope = {0};
  scope_set(arena, &scope, "rows", value_integer(4096));
  scope_set(arena, &scope, "cols", value_integer(0));
  scope_set(arena, &scope, "most", value_integer(INT64_MAX));
  scope_set(arena, &scope, "least", value_integer(INT64_MIN));
  scope_set(arena, &scope, "eps", value_real(DBL_TRUE_MIN));
  scope_set(arena, &scope, "huge", value_real(DBL_MAX));
  scope_set(arena, &scope, "x", (Value){.kind = VALUE_BUFFER});
  return scope;
}

static void evaluate(Arena *arena, const Expr *expr) {
  Scope scope = extremes(arena);
  Integers constants = {0};
  Error err;
  Value value;
  int64_t integer;
  double real;
  bool holds;
  expr_constants(&constants, arena, expr, &scope);
  if (!expr_check_names(expr, &scope, "it", "name", &err)) return;
  if (expr_evaluate(&value, expr, &scope, &err) && value.kind == VALUE_REAL)
    PROMISE(isfinite(value.real));
  if (expr_integer(&integer, expr, &scope, &err))
    PROMISE(expr_real(&real, expr, &scope, &err) && real == (double)integer);
  expr_holds(&holds, expr, &scope, &err);
}

static bool parse(Arena *arena, Str input, bool in_launch) {
  const char *cursor = input.data;
  Error err;
  const Expr *expr = expr_parse(arena, (Source){"e", input.data}, &cursor, in_launch, &err);
  if (!expr) return false;
  Str text = expr_text(expr);
  PROMISE(text.data >= input.data && text.data + text.size <= cursor);
  PROMISE(cursor <= input.data + input.size);
  evaluate(arena, expr);
  return true;
}

static bool run(Arena *arena, Str input) {
  parse(arena, input, true);
  return parse(arena, input, false);
}

static void seed(Seeds *seeds) {
  Str rest = seeds_read(seeds, "tests/fuzz/seeds/expressions.txt");
  for (Str line; str_split(&line, &rest, '\n');) seeds_add(seeds, line);
}

const Target fuzz_expressions = {"expressions", run, seed};
