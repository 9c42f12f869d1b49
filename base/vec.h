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

// Loops over a VEC that does not grow meanwhile. EACH declares `item` as a pointer to each item,
// and EACH_VALUE as a copy of it.
//
// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH(item, vec)                                                                            \
  for (__typeof__(*(vec).items) *item = (vec).items; item && item < (vec).items + (vec).count;     \
       item++)
#define EACH_VALUE(item, vec)                                                                      \
  for (__typeof__(*(vec).items) *item##_at = (vec).items, item;                                    \
       item##_at && item##_at < (vec).items + (vec).count && (item = *item##_at, true);            \
       item##_at++)
// NOLINTEND(bugprone-macro-parentheses)
