// expr_tree.h: a parsed expression, its values, and the errors that point at it.
//
// Exports embed this header, expr_eval, layout and eval/plan's step and plan. Those files
// therefore compile as C and as C++, and use only the C library and expr_error, of which an export
// has its own.
#pragma once

#include "base/vec.h"

typedef struct Error Error;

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

typedef enum {
  OP_CONSTANT,
  OP_NAME,
  OP_NEGATE,
  OP_NOT,
  OP_COMPLEMENT,
  OP_TO_INTEGER,
  OP_TO_REAL,
  OP_LOG2,
  OP_NEXT_POW2,
  OP_SQRT,
  OP_MULTIPLY,
  OP_DIVIDE,
  OP_REMAINDER,
  OP_ADD,
  OP_SUBTRACT,
  OP_SHIFT_LEFT,
  OP_SHIFT_RIGHT,
  OP_LESS,
  OP_LESS_EQUAL,
  OP_GREATER,
  OP_GREATER_EQUAL,
  OP_EQUAL,
  OP_NOT_EQUAL,
  OP_BIT_AND,
  OP_BIT_XOR,
  OP_BIT_OR,
  OP_CDIV,
  OP_MIN,
  OP_MAX,
  OP_AND,
  OP_OR,
  OP_CHOOSE,
} Operator;

typedef struct Expr Expr;
struct Expr {
  Operator op;
  const char *text; // as it was written, in `file_text`; no NUL ends it
  int size;
  Value constant;
  const Expr *operands[3]; // NULL after the last
  const char *file_name, *file_text;
};

typedef VEC(const Expr *) Exprs;

// For "%.*s".
#define EXPR_ARG(expr) (expr)->size, (expr)->text

// An input error with a caret under the expression.
__attribute__((format(printf, 3, 4))) void expr_error(Error *err, const Expr *expr,
                                                      const char *format, ...);
#define FAIL_EXPR(err, ...) (expr_error(err, __VA_ARGS__), false)
