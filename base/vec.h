// vec.h: an array with its length. A zeroed one is empty, and PUSH of arena.h makes it grow.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VEC(Type)                                                                                  \
  struct {                                                                                         \
    Type *items; /* NOLINT(bugprone-macro-parentheses): a type takes none */                       \
    size_t count, capacity;                                                                        \
  }
