// compiling.h: one compiler for all the tests of a program.
#pragma once

#include "eval/lang/cuda/compiler.h"
#include "tests/support/test.h"

typedef struct {
  Binary binary;
  Finding finding;
} Compiled;

// For "my.cu" on Hopper, with the tunable BLOCK = 256. `entries` are separated by `|`, and each is
// named at line 1.
CompileRequest request_for(const char *entries, const char *text);

Compiler *shared_compiler(void);
Compiled compile_request(const CompileRequest *request);

// These compile request_for(entries, text). The second returns the message.
Binary assert_compiles(const char *entries, const char *text);
const char *assert_refused(Verdict verdict, const char *entries, const char *text);
