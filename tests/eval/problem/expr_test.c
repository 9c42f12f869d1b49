#include "eval/problem/expr.h"

#include "tests/support/test.h"

static bool evaluate(Value *out, const char *text) {
  Scope scope = {0};
  scope_set(test_arena, &scope, "rows", value_integer(10));
  scope_set(test_arena, &scope, "half", value_integer(4));
  scope_set(test_arena, &scope, "eps", value_real(0.5));
  const char *cursor = text;
  const Expr *expr = expr_parse(test_arena, (Source){"e", text}, &cursor, false, &test_error);
  if (expr && *cursor) FAIL_TEST("`%s` is left of `%s`", cursor, text);
  return expr && expr_check_names(expr, &scope, "it", "axis", &test_error) &&
         expr_evaluate(out, expr, &scope, &test_error);
}

static void assert_value(const char *text, ValueKind kind, double want) {
  Value value;
  assert_ok(evaluate(&value, text));
  if (value.kind != kind || value_as_real(value) != want)
    FAIL_TEST("`%s` is %g of kind %d", text, value_as_real(value), value.kind);
}

// The compiler is the oracle.
#define AS_IN_C(...)                                                                               \
  assert_value(#__VA_ARGS__,                                                                       \
               _Generic((__VA_ARGS__), double                                                      \
                        : VALUE_REAL, default                                                      \
                        : VALUE_INTEGER),                                                          \
               __VA_ARGS__)

#pragma GCC diagnostic ignored "-Wparentheses"

TEST(agrees_with_c) {
  const int rows = 10, half = 4;
  const double eps = 0.5;
  AS_IN_C(1 + 2 * 3 - 4 - 5);
  assert_value("-7 / 2 * 10 + -7 % 4", VALUE_INTEGER, -33);
  AS_IN_C(1 << 2 + 1 >> 1);
  AS_IN_C(rows & 6 == 6 | 8 ^ 3);
  AS_IN_C(rows > 3 && half <= 4 || !rows);
  AS_IN_C(rows < 3 ? 1 : rows != 10 ? 2 : ~half);
  AS_IN_C(rows * eps + 1e1 - .25);
  assert_value("rows / 4 * eps", VALUE_REAL, 1);
  AS_IN_C((double)rows / 4 + (int)2.9);
  AS_IN_C((half)-1);
  AS_IN_C(0x10 + 010 + 3u + 1LL);
  AS_IN_C(sizeof(float) * 2 + sizeof(unsigned char));
}

TEST(has_its_functions) {
  assert_value("cdiv(rows, 4) + cdiv(8, 4) + cdiv(-5, 2)", VALUE_INTEGER, 3);
  assert_value("min(rows, 3) * max(rows, 3)", VALUE_INTEGER, 30);
  assert_value("log2(1) + log2(1023) + log2(1024)", VALUE_INTEGER, 19);
  assert_value("next_pow2(0) + next_pow2(16) + next_pow2(17)", VALUE_INTEGER, 49);
  assert_value("1.0f / sqrt(half)", VALUE_REAL, 0.5);
  assert_value("sizeof(half) + sizeof(float4)", VALUE_INTEGER, 18);
}

TEST(leaves_alone_what_it_does_not_need) {
  assert_value("0 && 1 / 0 || (1 ? 1 : 1 / 0)", VALUE_INTEGER, 1);
}

TEST(says_what_is_wrong_and_where) {
  Value value;
  assert_fails(evaluate(&value, "1 + row"),
               "e:1: it names `row`, which is no axis (did you mean `rows`?)\n  1 + row\n      ^");
  assert_fails(evaluate(&value, "2 + rows / (half - 4)"), "`rows / (half - 4)` divides by zero");
  assert_fails(evaluate(&value, "4611686018427387904 * 2"), "overflows");
  assert_fails(evaluate(&value, "99999999999999999999"), "too large");
  assert_fails(evaluate(&value, "1 << 64"), "shifts");
  assert_fails(evaluate(&value, "eps % 2"), "needs whole numbers");
  assert_fails(evaluate(&value, "sqrt(-1)"), "not a finite number");
  assert_fails(evaluate(&value, "ceil(eps)"), "no function `ceil`");
  assert_fails(evaluate(&value, "(1 + 2"), "expected `)`");
  assert_fails(evaluate(&value, "3x"), "not a number");
  assert_fails(evaluate(&value, "1 +"), "expected a number");
}

TEST(refuses_what_would_exhaust_the_stack) {
  const char *pieces[] = {"(", "-", "1?1:", "min(1,", "(int)", "1+"};
  for (size_t i = 0; i < COUNT(pieces); i++) {
    Buffer text = {.arena = test_arena};
    for (int n = 0; n < 100000; n++) buffer_puts(&text, pieces[i]);
    Value value;
    assert_fails(evaluate(&value, buffer_text(&text)), "more than");
  }
}
