// The problems that a worker keeps, by the hash of their content.
#include "eval/pool/nats/worker_state.h"

enum { MOST_PROBLEMS = 256 };
#define MOST_BYTES GIB

static void remove_from(CachedProblem **link) {
  while (*link) {
    Arena arena = (*link)->arena;
    *link = (*link)->next;
    arena_free(&arena);
  }
}

const Problem *problem_cache_find(Worker *worker, BlobName name) {
  CachedProblem **link = &worker->problems;
  while (*link && !blob_name_equal((*link)->name, name)) link = &(*link)->next;
  CachedProblem *found = *link;
  if (!found) return NULL;
  *link = found->next;
  found->next = worker->problems;
  worker->problems = found;
  return found->problem;
}

static void make_room(Worker *worker, size_t bytes) {
  CachedProblem **link = &worker->problems;
  for (int count = 1; *link && count < MOST_PROBLEMS; count++, link = &(*link)->next) {
    bytes += (*link)->name.size;
    if (bytes > MOST_BYTES) break;
  }
  remove_from(link);
}

const Problem *problem_cache_add(Worker *worker, BlobName name, Str message, Error *err) {
  make_room(worker, name.size);
  Arena arena = {0};
  CachedProblem *entry = NEW(&arena, CachedProblem, 1);
  *entry = (CachedProblem){.arena = arena, .name = name};
  const Problem *problem = entry->problem = problem_decode(&entry->arena, message, err);
  if (problem) {
    entry->next = worker->problems;
    worker->problems = entry;
  } else {
    remove_from(&entry);
  }
  return problem;
}

void problem_cache_clear(Worker *worker) {
  remove_from(&worker->problems);
}
