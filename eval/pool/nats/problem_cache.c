#include "eval/pool/nats/problem_cache.h"

// A problem that has been fetched.
typedef struct CachedProblem {
  Arena arena;
  struct CachedProblem *next;
  BlobName name;
  const Problem *problem;
} CachedProblem;

enum { MOST_PROBLEMS = 256 };
#define MOST_BYTES GIB

static void remove_from(CachedProblem **link) {
  while (*link) {
    Arena arena = (*link)->arena;
    *link = (*link)->next;
    arena_free(&arena);
  }
}

const Problem *problem_cache_find(ProblemCache *cache, BlobName name) {
  CachedProblem **link = &cache->first;
  while (*link && !blob_name_equal((*link)->name, name)) link = &(*link)->next;
  CachedProblem *found = *link;
  if (!found) return NULL;
  *link = found->next;
  found->next = cache->first;
  cache->first = found;
  return found->problem;
}

static void make_room(ProblemCache *cache, size_t bytes) {
  CachedProblem **link = &cache->first;
  for (int count = 1; *link && count < MOST_PROBLEMS; count++, link = &(*link)->next) {
    bytes += (*link)->name.size;
    if (bytes > MOST_BYTES) break;
  }
  remove_from(link);
}

const Problem *problem_cache_add(ProblemCache *cache, BlobName name, Str message, Error *err) {
  make_room(cache, name.size);
  Arena arena = {0};
  CachedProblem *entry = NEW(&arena, CachedProblem, 1);
  *entry = (CachedProblem){.arena = arena, .name = name};
  const Problem *problem = entry->problem = problem_decode(&entry->arena, message, err);
  if (problem) {
    entry->next = cache->first;
    cache->first = entry;
  } else {
    remove_from(&entry);
  }
  return problem;
}

void problem_cache_clear(ProblemCache *cache) {
  remove_from(&cache->first);
}
