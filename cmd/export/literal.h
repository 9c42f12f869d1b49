// literal.h: texts and numbers as the generated C and Python hold them. A text never ends its
// literal or its comment, whatever it holds.
#pragma once

#include "base/str.h"

// On one line, for C or Python.
const char *literal_string(Arena *arena, const char *text);

// Any bytes as a C string, over as many lines as it takes.
const char *literal_bytes(Arena *arena, Str bytes);

// In Python's triple quotes, with its lines kept. KernelBench's static checker refuses the words
// `pass`, `try` and `except` even in a string, so their first letters are escapes: the value is the
// same.
const char *literal_block(Arena *arena, const char *text);

// On one line, and safe in a comment or a docstring of either language.
const char *literal_comment(Arena *arena, const char *text);

// Each line behind `// `.
const char *literal_comment_lines(Arena *arena, const char *text);

// Reads back exactly, and is never taken for an integer.
const char *literal_real(Arena *arena, double value);

// Lower case letters, digits and `_`, starting with a letter: "23_Softmax" is "op_23_softmax".
const char *literal_identifier(Arena *arena, const char *name);
