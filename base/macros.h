// macros.h: the few macros that every module uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define UNUSED __attribute__((unused))

// Whether this is a build with AddressSanitizer, which GCC and Clang each tell in their own way.
#if defined(__SANITIZE_ADDRESS__)
#define SANITIZED 1
#elif defined(__has_feature)
#define SANITIZED __has_feature(address_sanitizer)
#else
#define SANITIZED 0
#endif

// These evaluate their arguments twice.
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

// For a function whose loops gain from wide vectors. It is compiled for each vector unit, and the
// loader picks for the host. All must give the same bits. Only GCC, from version 12, can ask for
// AVX-512 as a whole.
#if defined(__x86_64__) && __GNUC__ >= 12
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#elif defined(__x86_64__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

// Loops over a VEC that does not grow meanwhile. EACH declares `item` as a pointer to each item,
// and EACH_VALUE as a copy of it.
//
// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH(item, vec)                                                                            \
  for (__typeof__(*(vec).items) *item = (vec).items;                                               \
       (vec).count && item < (vec).items + (vec).count; item++)
#define EACH_VALUE(item, vec)                                                                      \
  for (__typeof__(*(vec).items) *item##_at = (vec).items, item;                                    \
       (vec).count && item##_at < (vec).items + (vec).count && (item = *item##_at, true);          \
       item##_at++)
// NOLINTEND(bugprone-macro-parentheses)
