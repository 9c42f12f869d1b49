// expr_tree.h: the tree that expr_parse.c builds and expr.c evaluates.
#pragma once

#include "eval/problem/expr.h"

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

struct Expr {
  Operator op;
  Source source;
  Str text;
  Value constant;
  const Expr *operands[3]; // NULL after the last
};
