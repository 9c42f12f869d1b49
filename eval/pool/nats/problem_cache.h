// problem_cache.h: the problems that a worker keeps, by the hash of their content.
#pragma once

#include "eval/pool/nats/wire.h"

// A zeroed one is empty.
typedef struct {
  struct CachedProblem *first; // the last that was used
} ProblemCache;

// NULL if it is not kept.
const Problem *problem_cache_find(ProblemCache *cache, BlobName name);
const Problem *problem_cache_add(ProblemCache *cache, BlobName name, Str message, Error *err);
void problem_cache_clear(ProblemCache *cache);
