// spell.h: expressions and texts as generated code holds them.
//
// A name of the problem gets `_` after it, so that it is no keyword and no macro.
#pragma once

#include "eval/plan/kernel.h"

// Over the launcher's `Value`, which computes as expr.c does. `kernel` may be NULL.
const char *spell_cpp(Arena *arena, const Expr *expr, const Kernel *kernel);

// Over the functions of templates/runtime.py.
const char *spell_python(Arena *arena, const Expr *expr);

// "a, b, c"
const char *spell_cpp_list(Arena *arena, const Expr *const *exprs, size_t count,
                           const Kernel *kernel);

// In quotes, for C++ or Python.
const char *spell_string(Arena *arena, const char *text);

// In Python's triple quotes, with its lines kept.
const char *spell_block(Arena *arena, const char *text);

// On one line, and safe in a comment or a docstring of either language.
const char *spell_comment(Arena *arena, const char *text);

// Reads back exactly, and is never taken for an integer.
const char *spell_real(Arena *arena, double value);

// Lower case letters, digits and `_`, starting with a letter: "23_Softmax" is "op_23_softmax".
const char *spell_identifier(Arena *arena, const char *name);
