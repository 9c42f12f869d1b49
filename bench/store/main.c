// What the store costs for each candidate, and how long a resume takes.
//
//   bench_store NEW_FOLDER [CANDIDATES]
//
// Run it in the checkout: the texts are cut from the project's own sources, to compress as real
// ones do.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "base/file.h"
#include "base/rng.h"
#include "search/store/store.h"

enum { SYSTEM = 8000, PROMPT = 6000, REPLY = 3000, SOURCE = 2000, EVALUATION = 800, EVENT = 200 };

typedef struct {
  Arena *arena;
  Store *store;
  Str corpus;
  Rng rng;
  VEC(StoreKey) sources;
} Bench;

static double cpu_seconds(void) {
  return (double)clock() / CLOCKS_PER_SEC;
}

static bool read_corpus(Str *out, Arena *arena, const char *folder, Error *err) {
  Texts names;
  Buffer corpus = {.arena = arena};
  if (!folder_list(&names, arena, folder, err)) return false;
  for (size_t i = 0; i < names.count; i++) {
    Str text;
    if (!file_read(&text, arena, path_join(arena, folder, names.items[i]), MIB, err)) return false;
    buffer_append(&corpus, text);
  }
  *out = buffer_str(&corpus);
  return true;
}

static const char *new_text(Arena *arena, Bench *bench, int size) {
  const char *start = bench->corpus.data + rng_below(&bench->rng, bench->corpus.size - size);
  return text_format(arena, "%" PRIx64 " %.*s", rng_next(&bench->rng), size, start);
}

static bool flush_event(Arena *arena, Bench *bench, Error *err) {
  cJSON *event = json_new_object(arena);
  cJSON_AddStringToObject(event, "words", new_text(arena, bench, EVENT));
  store_append(bench->store, event);
  return store_flush(bench->store, err);
}

// What the search does for one candidate: read its parent, keep the reply, keep the verdict.
static bool add_candidate(Arena *arena, Bench *bench, int64_t id, Error *err) {
  int64_t parent = id ? (int64_t)rng_below(&bench->rng, id) : 0;
  for (int i = 0; id && i < 4; i++)
    if (!store_get_text(arena, bench->store, bench->sources.items[parent].hex, err)) return false;
  Store *store = bench->store;
  StoreKey system = store_put_text(store, str_copy(arena, (Str){bench->corpus.data, SYSTEM})),
           prompt = store_put_text(store, new_text(arena, bench, PROMPT)),
           reply = store_put_text(store, new_text(arena, bench, REPLY)),
           source = store_put_text(store, new_text(arena, bench, SOURCE));
  PUSH(bench->arena, bench->sources, source);
  if (!flush_event(arena, bench, err)) return false;
  StoreKey evaluation = store_put_text(store, new_text(arena, bench, EVALUATION));
  StoreFile files[] = {{"system.md", &system},
                       {"prompt.md", &prompt},
                       {"reply.md", &reply},
                       {"kernel.cu", &source},
                       {"evaluation.json", &evaluation}};
  store_commit(store, &(StoreCandidate){id, "a candidate", &parent, id > 0, files, COUNT(files)});
  return flush_event(arena, bench, err);
}

static bool measure_writes(Bench *bench, int64_t count, Error *err) {
  double start = cpu_seconds();
  for (int64_t id = 0, first = 0, end = 200; id < count; id++) {
    Arena arena = {0};
    bool ok = add_candidate(&arena, bench, id, err);
    arena_free(&arena);
    if (!ok) return false;
    if (id + 1 < MIN(end, count)) continue;
    printf("candidates %" PRId64 " to %" PRId64 ": %.2f ms of CPU each\n", first, id + 1,
           1e3 * (cpu_seconds() - start) / (double)(id + 1 - first));
    first = end, end *= 10, start = cpu_seconds();
  }
  return true;
}

static bool count_event(void *count, const cJSON *event, Error *err) {
  (void)event, (void)err;
  return ++*(int64_t *)count;
}

static bool measure_resume(const char *folder, Error *err) {
  double start = cpu_seconds();
  int64_t events = 0;
  Store *store = store_open(folder, STORE_WRITE, err);
  bool ok = store && store_replay(store, count_event, &events, err);
  store_close(store);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  if (ok)
    printf("resume: %" PRId64 " events in %.2f s of CPU\npeak memory: %ld MB\n", events,
           cpu_seconds() - start, usage.ru_maxrss / 1000);
  return ok;
}

int main(int argc, char **argv) {
  Arena arena = {0};
  Bench bench = {.arena = &arena};
  Error err;
  bool ok = ((argc > 1 && !file_exists(argv[1])) ||
             FAIL(&err, ERROR_INPUT, "usage: bench_store NEW_FOLDER [CANDIDATES]")) &&
            read_corpus(&bench.corpus, &arena, "search/store", &err) &&
            (bench.store = store_open(argv[1], STORE_WRITE, &err)) &&
            measure_writes(&bench, argc > 2 ? atoll(argv[2]) : 20000, &err);
  store_close(bench.store);
  ok = ok && measure_resume(argv[1], &err);
  arena_free(&arena);
  if (!ok) fprintf(stderr, "%s\n", err.message);
  return ok ? 0 : (int)err.kind;
}
