// The folders of --include, as a worker gets them from a queue.
#include "eval/pool/nats/headers.h"

#include <string.h>

#include "tests/fuzz/target.h"

// What a worker has unpacked must travel on unchanged.
static bool run(Arena *arena, Str input) {
  Texts folders;
  Str first, second;
  Error err;
  if (!headers_unpack(&folders, arena, input, &err)) return false;
  PROMISE(headers_pack(&first, arena, folders, &err));
  PROMISE(headers_unpack(&folders, arena, first, &err));
  PROMISE(headers_pack(&second, arena, folders, &err));
  PROMISE(str_equal(first, second));
  return true;
}

static void seed(Seeds *seeds) {
  // A bar stands for a NUL.
  static const char *const blobs[] = {
      "{\"folders\":1,\"sizes\":[6]}|0/a.h|int x;",
      "{\"folders\":2,\"sizes\":[2,0,4]}|0/cute/läyout.hpp|in0/cute/\xe9|1/a.h|t x;",
      "{\"folders\":1,\"sizes\":[1,1,1]}|0/a|x0/a/b|y0/../c|z"};
  for (size_t i = 0; i < COUNT(blobs); i++) {
    char *blob = text_copy(seeds->arena, blobs[i]);
    for (char *bar = blob; (bar = strchr(bar, '|'));) *bar++ = '\0';
    seeds_add(seeds, (Str){blob, strlen(blobs[i])});
  }
}

const Target fuzz_headers = {"headers", run, seed};
