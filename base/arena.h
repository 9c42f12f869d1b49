// arena.h: memory that is freed all at once. A zeroed Arena is ready to use.
//
// Running out of memory ends the process with exit status 3, so no allocation returns NULL.
#pragma once

#include "base/macros.h"
#include "base/vec.h"

typedef struct {
  struct ArenaBlock *blocks;
  struct ArenaCleanup *cleanups;
} Arena;

// Zeroed, and aligned for any scalar type.
__attribute__((returns_nonnull)) void *arena_alloc(Arena *arena, size_t count, size_t size);
#define NEW(arena, Type, count) ((Type *)arena_alloc(arena, count, sizeof(Type)))

// The copy has a NUL after it.
__attribute__((returns_nonnull)) void *arena_copy(Arena *arena, const void *data, size_t size);

// Calls `cleanup(object)` when the arena is freed, the latest first.
void arena_defer(Arena *arena, void (*cleanup)(void *), void *object);

// Frees `other` too when the arena is freed. It must stay where it is until then.
void arena_adopt(Arena *arena, Arena *other);

// Frees everything; the arena can be used again.
void arena_free(Arena *arena);

// `SCOPED Arena arena = {0};` is freed however its block is left, after the value of a `return`.
#define SCOPED __attribute__((cleanup(arena_free)))

// Ends the process if `pointer`, which another allocator gave, is NULL.
__attribute__((returns_nonnull)) void *must_allocate(void *pointer);

// Appends to a VEC whose items are in the arena. It may move them.
#define PUSH(arena, vec, ...)                                                                      \
  ((vec).items =                                                                                   \
       arena_reserve(arena, (vec).items, (vec).count, &(vec).capacity, sizeof *(vec).items),       \
   (vec).items[(vec).count] = (__VA_ARGS__), (void)(vec).count++)

// Makes room for one more item after the first `count`.
__attribute__((returns_nonnull)) void *arena_reserve(Arena *arena, void *items, size_t count,
                                                     size_t *capacity, size_t item_size);
