#include "eval/lang/cuda/server/cache.h"

#include <stdlib.h>
#include <string.h>

typedef struct CacheItem {
  struct CacheItem *older;
  Digest key;
  size_t size;
  char reply[];
} CacheItem;

static void make_newest(Cache *cache, CacheItem *item) {
  item->older = cache->newest;
  cache->newest = item;
}

bool cache_get(Str *out, Cache *cache, Digest key) {
  for (CacheItem **link = &cache->newest, *item; (item = *link); link = &item->older) {
    if (!text_equal(item->key.hex, key.hex)) continue;
    *link = item->older;
    make_newest(cache, item);
    *out = (Str){item->reply, item->size};
    return true;
  }
  return false;
}

static size_t footprint(const CacheItem *item) {
  return sizeof *item + item->size;
}

static void shrink(Cache *cache, size_t room) {
  CacheItem **link = &cache->newest;
  for (; *link && footprint(*link) <= room; link = &(*link)->older) room -= footprint(*link);
  while (*link) {
    CacheItem *item = *link;
    *link = item->older;
    free(item);
  }
}

void cache_put(Cache *cache, Digest key, Str reply) {
  if (reply.size >= cache->capacity / 4) return;
  CacheItem *item = must_allocate(malloc(sizeof *item + reply.size));
  item->key = key;
  item->size = reply.size;
  memcpy(item->reply, reply.data, reply.size);
  make_newest(cache, item);
  shrink(cache, cache->capacity);
}

void cache_free(Cache *cache) {
  shrink(cache, 0);
}
