// caller.h: runs texts as a user's file, in a session that ends with the test.
#pragma once

#include "eval/python/python.h"
#include "tests/support/test.h"

PythonSession *start_session(Python **python, PythonConfig config);

// The JSON of the variable `result` of "modèle.py", or NULL with `test_error` set.
const char *run_text(PythonSession *session, const char *text, double seconds);
