#include "eval/problem/expr_tree.h"

#include <stdio.h>

#include "base/source.h"

void expr_error(Error *err, const Expr *expr, const char *format, ...) {
  char message[sizeof err->message];
  va_list args;
  va_start(args, format);
  vsnprintf(message, sizeof message, format, args);
  va_end(args);
  source_error(err, (Source){expr->file_name, expr->file_text}, expr->text, "%s", message);
}
