#include "eval/problem/expr_tree.h"

#include "base/source.h"

void expr_error(Error *err, const Expr *expr, const char *format, ...) {
  SCOPED Arena arena = {0};
  source_error(err, (Source){expr->file_name, expr->file_text}, expr->text, "%s",
               TEXT_OF_ARGUMENTS(&arena, format));
}
