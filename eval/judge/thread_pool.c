#include "eval/judge/thread_pool.h"

#include <pthread.h>

#include "eval/judge/budgets.h"

enum { MOST_THREADS = 64 };

typedef struct ThreadPool {
  Oracle oracle; // what each errand gets a copy of
  TestCases test_cases;
  Errand *errand;
  void *context;

  pthread_mutex_t lock; // guards the rest
  pthread_cond_t freed;
  bool *running;
  size_t next, end; // the errands that are yet to start
  Error error;      // of the one at `end`
  Verdict blamed;
} ThreadPool;

bool crew_can_serve(const Oracle *oracle) {
  return oracle_is_simulated(oracle) && !problem_has_python(oracle->problem);
}

bool crew_has_left(const Oracle *oracle) {
  ThreadPool *threads = oracle->threads;
  if (!threads) return false;
  pthread_mutex_lock(&threads->lock);
  bool left = threads->end < oracle->errand;
  pthread_mutex_unlock(&threads->lock);
  return left;
}

static double bytes_of(const ThreadPool *threads, size_t index) {
  return shape_bytes(threads->oracle.problem,
                     &threads->test_cases.items[index]->draw.workload.shape);
}

// An errand waits for memory, and for an earlier one that has its round.
static bool next_must_wait(const ThreadPool *threads) {
  double bytes = bytes_of(threads, threads->next);
  for (size_t i = 0; i < threads->next; i++) {
    if (!threads->running[i]) continue;
    bytes += bytes_of(threads, i);
    if (bytes > BYTES_AT_ONCE ||
        threads->test_cases.items[i] == threads->test_cases.items[threads->next])
      return true;
  }
  return false;
}

// It is called, and returns, with the lock held.
static void run_next(ThreadPool *threads) {
  Oracle oracle = threads->oracle;
  Error error = {0};
  size_t index = oracle.errand = threads->next++;
  threads->running[index] = true;
  pthread_mutex_unlock(&threads->lock);
  bool goes_on = threads->errand(&oracle, index, threads->context, &error);
  device_tensors_clear(&oracle.stage);
  pthread_mutex_lock(&threads->lock);
  threads->running[index] = false;
  pthread_cond_broadcast(&threads->freed);
  if (goes_on || index > threads->end) return;
  threads->end = index;
  threads->error = error;
  threads->blamed = oracle.blamed;
}

static void *work(void *object) {
  ThreadPool *threads = object;
  pthread_mutex_lock(&threads->lock);
  while (threads->next < threads->end)
    if (next_must_wait(threads))
      pthread_cond_wait(&threads->freed, &threads->lock);
    else
      run_next(threads);
  pthread_mutex_unlock(&threads->lock);
  return NULL;
}

// A thread that cannot be had only makes it slower.
static void work_on(ThreadPool *threads, size_t cores) {
  pthread_t ids[MOST_THREADS];
  size_t count = 0;
  while (count + 1 < MIN(cores, MOST_THREADS) && !pthread_create(&ids[count], NULL, work, threads))
    count++;
  work(threads);
  while (count) pthread_join(ids[--count], NULL);
}

size_t thread_pool_run(Oracle *oracle, TestCases test_cases, Errand *errand, void *context,
                       Error *err) {
  if (!crew_can_serve(oracle)) {
    size_t done = 0;
    while (done < test_cases.count && errand(oracle, done, context, err)) done++;
    return done;
  }
  Arena arena = {0};
  device_tensors_clear(&oracle->stage);
  ThreadPool threads = {*oracle,
                        test_cases,
                        errand,
                        context,
                        PTHREAD_MUTEX_INITIALIZER,
                        PTHREAD_COND_INITIALIZER,
                        NEW(&arena, bool, test_cases.count),
                        .end = test_cases.count};
  threads.oracle.threads = &threads;
  work_on(&threads, MIN((size_t)*oracle->cores, test_cases.count));
  arena_free(&arena);
  if (threads.end < test_cases.count) *err = threads.error, oracle->blamed = threads.blamed;
  return threads.end;
}
