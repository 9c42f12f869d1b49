#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// Builds the message apart from `err`, so that an argument may be the old message.
static void compose(Error *err, const char *format, va_list args, const char *separator,
                    const char *tail) {
  char text[sizeof err->message];
  vsnprintf(text, sizeof text, format, args);
  size_t length = strlen(text);
  strncat(text, separator, sizeof text - 1 - length);
  strncat(text, tail, sizeof text - 1 - strlen(text));
  memcpy(err->message, text, strlen(text) + 1);
}

void error_set(Error *err, ErrorKind kind, const char *format, ...) {
  va_list args;
  va_start(args, format);
  compose(err, format, args, "", "");
  va_end(args);
  err->kind = kind;
  err->past_limit = false;
}

void error_set_errno(Error *err, const char *format, ...) {
  va_list args;
  va_start(args, format);
  compose(err, format, args, ": ", strerror(errno));
  va_end(args);
  err->kind = ERROR_ENVIRONMENT;
  err->past_limit = false;
}

void error_prefix(Error *err, const char *format, ...) {
  va_list args;
  va_start(args, format);
  compose(err, format, args, "", err->message);
  va_end(args);
}
