// cache.h: replies by the digest of their request. The least recently used is evicted first.
#pragma once

#include "base/hash.h"

// Start one as `Cache cache = {.capacity = bytes}`.
typedef struct {
  size_t capacity;
  struct CacheItem *newest;
} Cache;

// The reply is valid until the next cache_put.
bool cache_get(Str *out, Cache *cache, Digest key);

// Copies the reply, unless it alone would fill a quarter of the cache.
void cache_put(Cache *cache, Digest key, Str reply);

void cache_free(Cache *cache);
