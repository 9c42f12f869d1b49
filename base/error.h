// error.h: why the tool could not do its job. A bad kernel is never an Error; it gets a verdict.
//
// A function that can fail returns false or NULL and fills its last argument.
#pragma once

#include "base/macros.h"

// Each value is the exit status that it leads to.
typedef enum {
  ERROR_INPUT = 2,        // bad usage or a bad problem
  ERROR_ENVIRONMENT = 3,  // the driver, the model server, the disk
  ERROR_INTERRUPTED = 130 // the user asked to stop
} ErrorKind;

typedef struct Error {
  ErrorKind kind;
  char message[4096]; // says where, what, and what to do; no final newline
  bool past_limit;    // the work may be sound, but needs more time or memory than it was given
} Error;

PRINTF(3) void error_set(Error *err, ErrorKind kind, const char *format, ...);

// An environment error: the message, a colon and errno's text.
PRINTF(2) void error_set_errno(Error *err, const char *format, ...);

// Puts words before the message.
PRINTF(2) void error_prefix(Error *err, const char *format, ...);

// For `return FAIL(…)`. They are macros so that analysers see the false or the NULL.
#define FAIL(err, ...) (error_set(err, __VA_ARGS__), false)
#define FAIL_ERRNO(err, ...) (error_set_errno(err, __VA_ARGS__), false)
#define FAIL_NULL(err, ...) (error_set(err, __VA_ARGS__), NULL)
#define FAIL_ERRNO_NULL(err, ...) (error_set_errno(err, __VA_ARGS__), NULL)
